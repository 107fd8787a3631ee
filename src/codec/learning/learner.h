#pragma once

#include "base/function_ref.h"
#include "base/packing_settings.h"
#include "codec/learning/learning_policy.h"
#include "codec/learning/model_registry.h"
#include "codec/learning/model_selection.h"
#include "codec/learning/sample.h"

namespace sardine {

// Holds what the learners of one codec share: the models, and the memory that sampling and training may take. A survey
// samples all of a learner's stored items, during a recoding pass.
struct LearnerContext {
  LearnerContext(const PackingSettings& packing, bool is_eager) : settings(packing), eager(is_eager) {}

  // More surveys start only while those under way may take less than this.
  static constexpr size_t kMaxSurveyBytes = size_t{8} << 20;

  const PackingSettings& settings;
  const bool eager;  // See LearningPolicy::kEagerBytes.
  ModelRegistry models;

  // These bound one sample, and all training together. Both are lower when memory is short.
  size_t max_sample_bytes = SIZE_MAX;
  size_t max_training_bytes = SIZE_MAX;
  bool is_short_of_memory = false;

  size_t survey_bytes = 0;        // The most that the surveys' samples may take.
  size_t write_sample_bytes = 0;  // The same for the samples of writes.
  size_t trainings = 0;           // How many training threads are running.
  size_t training_bytes = 0;      // What those will take at their peak.

  // These count the learners that wanted a survey when the last pass began, and the text that they knew of.
  size_t waiting_learners = 0;
  size_t waiting_text_bytes = 0;
};

// Keeps the model for one source of items, such as the short values of one kind of key. Whenever its LearningPolicy
// says so, it takes a sample, and has another thread train on it.
class Learner {
 public:
  // Says how models are trained for one source of items.
  struct Subject {
    Trainer train;
    // The first model is trained on this much text.
    size_t first_sample_bytes;
    // This is used while compression is off. If it is null, nothing is learned then.
    Trainer train_uncompressed = nullptr;
  };

  // Returns the item's text, using the buffer if it has to. It is called only for the items that are sampled.
  using ItemMaker = FunctionRef<Bytes(Buffer&)>;

  Learner(LearnerContext& context, Subject subject);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  ~Learner();

  // Returns the model to code new items with, or kNoModel. wrote() and tick() may change it.
  ModelId model() const { return borrows() ? fallback_->model_ : model_; }
  // Makes it use the other learner's model while it has none. That learner must outlive this one's use.
  void fall_back_on(const Learner& other) { fallback_ = &other; }
  // Reports that items were stored before it existed, which only a survey can find.
  void expect_stored_items() { policy_.expect_stored_text(); }

  // Reports an item that has just been coded.
  void wrote(size_t text_size, size_t stored_size, ItemMaker item);
  // Starts using the result of a training, if one has finished. Call it about ten times a second.
  void tick();

  // A recoding pass calls saw() for every stored item, between begin_pass() and end_pass().
  bool wants_pass() const;
  void begin_pass();
  void saw(size_t stored_size, ItemMaker item) {
    if (is_surveying()) offer(stored_size, item);
  }
  void end_pass();
  // Returns whether an item that is stored with the model `used` should be coded again with model().
  bool is_outdated(ModelId used) const {
    return used != model() && (used == kNoModel || policy_.is_settled() || (borrows() && fallback_->is_recoding()));
  }
  size_t known_text_bytes() const { return policy_.known_text_bytes(); }
  bool is_warming_up() const { return policy_.is_warming_up(); }
  bool is_surveying() const { return state_ == State::kSurveying; }
  bool is_recoding() const { return policy_.is_recoding(); }
  // Returns whether the running pass samples its items, or gives them a new model.
  bool has_work_in_pass() const { return is_surveying() || (borrows() && fallback_->is_recoding()); }

  // Returns whether it has work in hand, or will have once writes pause.
  bool is_busy() const;
  // Returns whether nothing would be lost if it were destroyed.
  bool is_unused() const { return model_ == kNoModel && !is_busy() && policy_.is_quiet(); }

 private:
  enum class State : uint8_t { kIdle, kSamplingWrites, kSurveying, kSampled, kTraining };
  class Training;

  // Returns whether the present settings let it learn anything.
  bool is_active() const { return context_.settings.compression || subject_.train_uncompressed != nullptr; }
  bool borrows() const { return model_ == kNoModel && fallback_ != nullptr; }
  uint64_t model_uses() const { return context_.models.uses(model_); }
  // Replaces any sample with an empty one, and counts its limit in the context.
  void start_sample(State state, size_t limit, size_t expected_bytes);
  // Adds the item to the sample, if the sample's random draw picks it.
  void offer(size_t stored_size, ItemMaker item);
  // Starts training if a sample is ready and few enough trainings are running, or adopts a finished training's result.
  void advance();
  void start_training();
  // Makes the winner the current model if the registry has room for it, tells the policy, and drops the sample.
  void adopt(const Selection& selection);
  void replace_model(ModelId model);
  void drop_sample();

  LearnerContext& context_;
  Subject subject_;
  LearningPolicy policy_;
  State state_ = State::kIdle;
  std::unique_ptr<Sample> sample_;
  bool sample_is_survey_ = false;
  size_t sample_limit_ = 0;  // This is the most that the sample may take.
  std::unique_ptr<Training> training_;
  ModelId model_ = kNoModel;
  const Learner* fallback_ = nullptr;
};

}  // namespace sardine
