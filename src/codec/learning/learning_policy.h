#pragma once

#include <cstddef>
#include <cstdint>

#include "codec/learning/byte_histogram.h"

namespace sardine {

// Decides when one source of text is sampled, gets a new model, and is recoded. It is told what has happened and
// answers questions. It holds no text or models and starts no work: a Learner does that.
//
// The first models are trained on recent writes: one on a few, so that it comes at once, and then better ones on more.
// Those writes may be unlike the rest of the data. So after enough growth or change, the policy asks for a survey,
// which samples everything that is stored. If the survey shows growth or drift, a new model is trained on it, and the
// stored values are then recoded with the better model.
class LearningPolicy {
 public:
  // Writes have paused once this many ticks have gone by without one.
  static constexpr size_t kQuietTicks = 3;
  // Each sample of writes is this many times the one before, up to a limit. Its model is made for this many times the
  // text that has been written, since more is on its way.
  static constexpr size_t kWriteSampleGrowth = 12;
  static constexpr size_t kMaxWriteSampleBytes = size_t{1} << 20;
  static constexpr size_t kExpectedGrowth = 16;
  // After a training that finds no model, the next try waits for this many times the bytes written so far.
  static constexpr size_t kRetryGrowth = 3;
  static constexpr size_t kMaxRetryBytes = size_t{16} << 20;

  // Once writes pause, a survey is due if the text written since the last one is over a 16th of the stored text, unless
  // it only replaced values and was coded as well as expected. It is also due if fewer than an eighth of the values
  // that used the model are left.
  static constexpr size_t kSmallChangeOneIn = 16;
  static constexpr size_t kFewUsesLeftOneIn = 8;
  // While writes go on, a survey is due if the text written is over three times the stored text. It is also due if the
  // writes' coded size exceeds the expected size by an eighth of the stored text, which is called a surprise. The first
  // limit doubles each time that a survey changes nothing. The second does so only if that survey followed a surprise,
  // so that a cache which has long been steady is as quick as any to notice a new format.
  static constexpr size_t kLargeChangeTimes = 3;
  static constexpr size_t kMinYardstickBytes = size_t{4} << 20;  // Less stored text than this counts as this much.
  static constexpr size_t kUnexpectedBytesOneIn = 8;
  static constexpr size_t kMinUnexpectedYardstickBytes = size_t{1} << 20;
  static constexpr size_t kMaxPatience = 64;

  // A survey leads to training if the text has doubled or fallen to a quarter since the last training, or has drifted,
  // which means that its compression ratio or its mix of bytes has changed. Past kFullyGrownBytes, more text of the
  // same sort would give neither a larger sample nor a better model.
  static constexpr size_t kGrowthTimes = 2;
  static constexpr size_t kShrunkToOneIn = 4;
  static constexpr size_t kFullyGrownBytes = size_t{8} << 20;
  static constexpr double kRatioDrift = 0.05;
  static constexpr float kHistogramDrift = 0.03F;

  static constexpr size_t kQuicklyRecodedBytes = size_t{32} << 20;
  static constexpr double kGainToRecodeLittle = 1.02;
  static constexpr double kGainToRecodeMuch = 1.05;

  // An eager policy is for tests. It trains and recodes each time that this much text has been written.
  static constexpr size_t kEagerBytes = 1024;

  // Holds what a survey has found out about the stored text.
  struct Survey {
    size_t text_bytes = 0;
    double ratio = 1;         // The stored bytes for each byte of text.
    uint64_t model_uses = 0;  // How many stored values use the current model.
    ByteHistogram histogram;
  };

  // Holds what a training has decided.
  struct Outcome {
    bool was_on_survey = false;  // Otherwise it was on recent writes.
    bool has_model = false;
    bool kept_model = false;  // The choice is the same as before, which may be to have none.
    double ratio = 1;         // The choice stores this many bytes for each byte of text.
  };

  LearningPolicy(size_t first_sample_bytes, bool is_eager);

  void note_write(size_t text_bytes, size_t stored_bytes) {
    written_bytes_ += text_bytes;
    unexpected_bytes_ += static_cast<double>(stored_bytes) - ratio_ * static_cast<double>(text_bytes);
    quiet_ticks_ = 0;
  }
  // Call this about ten times a second.
  void note_tick() { ++quiet_ticks_; }
  bool is_quiet() const { return quiet_ticks_ >= (is_eager_ ? 1 : kQuietTicks); }

  // These are for the first models. Once wants_write_sample() returns true, writes are sampled until they come to
  // write_sample_bytes().
  bool wants_write_sample() const;
  size_t write_sample_bytes() const { return write_sample_bytes_; }

  // Reports that there is stored text which was not written through this policy. It is surveyed once writes pause.
  void expect_stored_text() { has_unseen_text_ = true; }
  // Returns the text that was found by the last survey or has been written since.
  size_t known_text_bytes() const { return text_bytes_ + written_bytes_; }

  // Returns how much text a survey is likely to find, or 0 if that is not known.
  size_t likely_text_bytes(uint64_t model_uses) const;

  // Returns whether a survey should begin now. `model_uses` is how many stored values use the current model.
  bool wants_survey(uint64_t model_uses) const;
  // Returns whether a survey is wanted now, or will be once writes pause.
  bool has_survey_pending(uint64_t model_uses) const { return is_recoding_ || has_changed_a_little(model_uses); }
  void note_survey_begun();
  // Returns whether a model should be trained on the survey's sample.
  bool note_survey_ended(const Survey& survey);

  // Returns how much text a new model would code. What it saves on that text must pay for its memory.
  double text_bytes_to_serve(bool is_on_survey) const;
  // Returns how many times better a new model must be, to be worth the recoding that it brings.
  double required_gain(bool is_on_survey) const {
    return is_on_survey && text_bytes_ > kQuicklyRecodedBytes ? kGainToRecodeMuch : kGainToRecodeLittle;
  }
  void note_trained(const Outcome& outcome);
  // Returns the stored bytes that are expected for each byte of text.
  double ratio() const { return ratio_; }

  // Returns whether the current choice of model was made on a survey, so that every stored value should follow it.
  bool is_settled() const { return is_settled_; }
  // Returns whether it has neither settled on a model nor failed to find one.
  bool is_warming_up() const { return !is_settled_ && (has_model_ || next_attempt_bytes_ == 0); }
  // Returns whether the pass that recodes the stored values after a training has yet to end.
  bool is_recoding() const { return is_recoding_; }

  // Returns whether the text is all gone, so that the model should be dropped and start_over() called.
  bool is_abandoned(uint64_t model_uses) const { return is_settled_ && !is_recoding_ && is_quiet() && model_uses == 0; }
  void start_over();

 private:
  // Returns whether there is reason for a survey once writes pause.
  bool has_changed_a_little(uint64_t model_uses) const;
  // Returns whether there is reason for a survey even while writes go on.
  bool has_changed_a_lot() const;
  bool is_surprised() const;
  // Raises the limits after a survey that changed nothing.
  void grow_patient();
  bool needs_training(const Survey& survey) const;

  bool is_eager_;
  size_t first_sample_bytes_;
  size_t write_sample_bytes_;  // It is 0 once no more samples of writes are wanted.
  // While there is no model, writes are sampled once `written_bytes_` reaches this.
  size_t next_attempt_bytes_ = 0;
  bool has_model_ = false;
  bool is_settled_ = false;
  bool is_recoding_ = false;
  bool has_unseen_text_ = false;

  // These are from the last survey or training.
  size_t text_bytes_ = 0;
  uint64_t model_uses_ = 0;
  double ratio_ = 1;
  double surveyed_ratio_ = 1;
  bool is_ratio_sure_ = false;  // Few writes came between the survey and the end of recoding.
  size_t text_bytes_at_training_ = 0;
  ByteHistogram histogram_at_training_;

  // This counts from the start of the last survey.
  size_t written_bytes_ = 0;
  // This is how far the coded size of the writes since then, or since the last training, exceeds what was expected.
  double unexpected_bytes_ = 0;

  // These multiply the two limits for starting a survey while writes go on.
  size_t patience_ = 1;
  size_t patience_with_surprises_ = 1;
  bool was_surprised_ = false;  // The last survey began after a surprise.
  size_t quiet_ticks_ = 0;
};

}  // namespace sardine
