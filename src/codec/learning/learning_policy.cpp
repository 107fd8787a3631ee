#include "codec/learning/learning_policy.h"

#include <algorithm>
#include <cmath>

namespace sardine {

LearningPolicy::LearningPolicy(size_t first_attempt_bytes, bool is_eager)
    : is_eager_(is_eager),
      first_attempt_bytes_(is_eager ? kEagerBytes : first_attempt_bytes),
      next_attempt_bytes_(first_attempt_bytes_) {}

bool LearningPolicy::is_write_sample_full(size_t sampled_bytes) const {
  return sampled_bytes >= std::min(next_attempt_bytes_, kMaxWriteSampleBytes);
}

bool LearningPolicy::has_changed_a_little(uint64_t model_uses) const {
  if (!has_model_) return false;
  return !is_settled_ || !is_ratio_sure_ || written_bytes_ > text_bytes_ / kSmallChangeOneIn ||
         model_uses < model_uses_ / kFewUsesLeftOneIn;
}

bool LearningPolicy::has_changed_a_lot() const {
  if (!has_model_) return false;
  if (is_eager_) return written_bytes_ > kEagerBytes;
  const size_t yardstick_bytes = std::max(text_bytes_, kMaxWriteSampleBytes) * patience_;
  const double unexpected_bytes = static_cast<double>(stored_bytes_) - ratio_ * static_cast<double>(written_bytes_);
  return written_bytes_ > kLargeChangeTimes * yardstick_bytes ||
         unexpected_bytes > static_cast<double>(yardstick_bytes) / kUnexpectedBytesOneIn;
}

bool LearningPolicy::wants_survey(uint64_t model_uses) const {
  return is_recoding_ || has_changed_a_lot() || (is_quiet() && has_changed_a_little(model_uses));
}

void LearningPolicy::note_survey_begun() {
  if (!is_recoding_) written_bytes_ = stored_bytes_ = 0;
}

bool LearningPolicy::note_survey_ended(const Survey& survey) {
  text_bytes_ = survey.text_bytes;
  model_uses_ = survey.model_uses;
  if (is_recoding_) {
    is_recoding_ = false;
    ratio_ = survey.ratio;
    is_ratio_sure_ = written_bytes_ <= text_bytes_ / kSmallChangeOneIn;
    is_settled_ = has_model_;
    return false;
  }
  if (!needs_training(survey)) {
    patience_ = std::min(2 * patience_, kMaxPatience);
    return false;
  }
  text_bytes_at_training_ = text_bytes_;
  histogram_at_training_ = survey.histogram;
  return true;
}

bool LearningPolicy::needs_training(const Survey& survey) const {
  const bool has_grown =
      text_bytes_ > kGrowthTimes * text_bytes_at_training_ && text_bytes_at_training_ < kFullyGrownBytes;
  const bool has_shrunk = text_bytes_ < text_bytes_at_training_ / kShrunkToOneIn;
  const bool has_drifted = std::abs(survey.ratio / ratio_ - 1) > kRatioDrift ||
                           survey.histogram.distance_to(histogram_at_training_) > kHistogramDrift;
  const bool may_have_drifted = is_quiet() && !is_ratio_sure_;
  return !is_settled_ || has_grown || has_shrunk || has_drifted || may_have_drifted || is_eager_;
}

double LearningPolicy::text_bytes_to_serve(bool is_on_survey) const {
  // An eager policy lets any model pay for itself.
  if (is_eager_) return 1e9;
  return static_cast<double>(is_on_survey ? text_bytes_ : written_bytes_);
}

void LearningPolicy::note_trained(const Outcome& outcome) {
  has_model_ = outcome.has_model;
  is_settled_ = is_recoding_ = outcome.was_on_survey;
  patience_ = outcome.kept_model ? std::min(2 * patience_, kMaxPatience) : 1;
  ratio_ = outcome.ratio;
  if (!has_model_) next_attempt_bytes_ = written_bytes_ + std::min(kRetryGrowth * written_bytes_, kMaxRetryBytes);
  if (!is_settled_) text_bytes_ = written_bytes_;
}

void LearningPolicy::start_over() {
  has_model_ = is_settled_ = false;
  written_bytes_ = stored_bytes_ = text_bytes_ = text_bytes_at_training_ = 0;
  next_attempt_bytes_ = first_attempt_bytes_;
}

}  // namespace sardine
