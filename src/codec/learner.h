#pragma once

#include "base/function_ref.h"
#include "base/packing_settings.h"
#include "codec/byte_mix.h"
#include "codec/contest.h"
#include "codec/model_shelf.h"
#include "codec/sample.h"

namespace sardine {

// What the learners of one codec share.
struct Workshop {
  Workshop(const PackingSettings& packing, bool is_eager) : settings(packing), eager(is_eager) {}

  const PackingSettings& settings;
  // For tests: train on next to nothing, all the time.
  const bool eager;
  ModelShelf shelf;
  // The most that one sample, and all training together, may take. Both are less when memory is short.
  size_t max_sample_bytes = SIZE_MAX;
  size_t max_training_bytes = SIZE_MAX;
  bool is_short_of_memory = false;

  size_t surveys = 0;         // Large samples held.
  size_t trainings = 0;       // Threads running.
  size_t training_bytes = 0;  // What they will take at their peak.
};

// Decides when one source of items gets a model, a better one, or none.
//
// The first model is trained on recent writes, so that it comes at once. Those may be unlike the rest, so after enough
// growth or change the learner asks for a walk over the stored data, and surveys it. If the data has grown, or codes
// better or worse than it did, a contest follows, and then another walk recodes everything with the winner.
class Learner {
 public:
  struct Subject {
    Trainer train;
    size_t first_attempt_bytes;
    Trainer train_uncompressed = nullptr;  // While compression is off. With none, the learner rests.
  };

  // Makes the item, in the buffer if need be. It is called only for those that are sampled.
  using ItemMaker = FunctionRef<Bytes(Buffer&)>;

  Learner(Workshop& workshop, Subject subject);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  ~Learner();

  // For new items.
  ModelId model() const { return model_; }

  // May change model().
  void wrote(size_t text_size, size_t stored_size, ItemMaker item);

  // Call about ten times a second.
  void tick();

  bool wants_walk() const;
  void begin_walk();
  // Whether a stored item should be coded again with model(), which may be none.
  bool is_outdated(ModelId used) const { return used != model_ && (settled_ || used == kNoModel); }
  bool is_surveying() const { return state_ == State::kSurveying; }
  // Whether this walk is the one that follows a contest.
  bool is_recoding() const { return recoding_; }
  void saw(size_t stored_size, ItemMaker item) {
    if (is_surveying()) offer(stored_size, item);
  }
  void end_walk();

  // Whether it has work in hand, or will have once writes pause.
  bool is_busy() const;
  // Whether it has nothing to lose by being destroyed.
  bool is_unused() const { return model_ == kNoModel && !is_busy() && is_quiet(); }

 private:
  enum class State : uint8_t { kIdle, kSamplingWrites, kSurveying, kSampled, kTraining };
  class Training;

  bool is_active() const { return workshop_.settings.compression || subject_.train_uncompressed != nullptr; }
  bool is_quiet() const { return quiet_ticks_ >= (workshop_.eager ? 1 : 3); }
  bool has_changed_a_little() const;
  bool has_changed_a_lot() const;
  bool needs_contest(double measured_ratio) const;
  void offer(size_t stored_size, ItemMaker item);
  void advance();
  void adopt(const Verdict& verdict);
  void drop_sample();
  void start_over();

  Workshop& workshop_;
  Subject subject_;
  State state_ = State::kIdle;
  std::unique_ptr<Sample> sample_;
  bool sample_is_survey_ = false;
  std::unique_ptr<Training> training_;

  ModelId model_ = kNoModel;
  bool settled_ = false;   // model_ won a contest on a survey.
  bool recoding_ = false;  // The walk after that contest has yet to end.
  size_t next_attempt_;

  // As of the last walk.
  size_t volume_ = 0;
  uint64_t uses_ = 0;
  double ratio_ = 1;
  bool ratio_is_sure_ = false;  // No writes to speak of came between the survey and the end of recoding.
  size_t volume_at_contest_ = 0;
  ByteMix mix_at_contest_;

  // Since the last survey began.
  size_t written_ = 0;
  size_t stored_ = 0;
  size_t patience_ = 1;
  size_t quiet_ticks_ = 0;
};

}  // namespace sardine
