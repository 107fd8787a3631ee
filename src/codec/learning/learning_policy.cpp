#include "codec/learning/learning_policy.h"

#include <algorithm>
#include <cmath>

namespace sardine {

LearningPolicy::LearningPolicy(size_t first_sample_bytes, bool is_eager)
    : is_eager_(is_eager),
      first_sample_bytes_(is_eager ? kEagerBytes : first_sample_bytes),
      write_sample_bytes_(first_sample_bytes_) {}

bool LearningPolicy::wants_write_sample() const {
  if (is_recoding_) return false;
  return has_model_ ? write_sample_bytes_ > 0 && !is_settled_ : written_bytes_ >= next_attempt_bytes_;
}

size_t LearningPolicy::likely_text_bytes(uint64_t model_uses) const {
  if (!is_settled_ || is_recoding_ || model_uses_ == 0) return 0;
  return static_cast<size_t>(static_cast<double>(text_bytes_) * static_cast<double>(model_uses) /
                             static_cast<double>(model_uses_));
}

bool LearningPolicy::has_changed_a_little(uint64_t model_uses) const {
  if (!has_model_) return has_unseen_text_;
  if (!is_settled_ || !is_ratio_sure_ || model_uses < model_uses_ / kFewUsesLeftOneIn) return true;
  const bool was_as_expected =
      std::abs(unexpected_bytes_) <= kRatioDrift / 2 * ratio_ * static_cast<double>(written_bytes_);
  const bool has_grown = model_uses > model_uses_ + model_uses_ / kSmallChangeOneIn;
  return written_bytes_ > text_bytes_ / kSmallChangeOneIn && (!was_as_expected || has_grown || is_eager_);
}

bool LearningPolicy::has_changed_a_lot() const {
  if (!has_model_) return false;
  if (is_eager_) return written_bytes_ > kEagerBytes;
  const size_t yardstick_bytes = std::max(text_bytes_, kMinYardstickBytes) * patience_;
  return written_bytes_ > kLargeChangeTimes * yardstick_bytes || is_surprised();
}

bool LearningPolicy::is_surprised() const {
  const size_t yardstick_bytes = std::max(text_bytes_, kMinUnexpectedYardstickBytes) * patience_with_surprises_;
  return unexpected_bytes_ > static_cast<double>(yardstick_bytes) / kUnexpectedBytesOneIn;
}

void LearningPolicy::grow_patient() {
  patience_ = std::min(2 * patience_, kMaxPatience);
  if (was_surprised_) patience_with_surprises_ = std::min(2 * patience_with_surprises_, kMaxPatience);
}

bool LearningPolicy::wants_survey(uint64_t model_uses) const {
  return is_recoding_ || has_changed_a_lot() || (is_quiet() && has_changed_a_little(model_uses));
}

void LearningPolicy::note_survey_begun() {
  if (is_recoding_) return;
  was_surprised_ = is_surprised();
  written_bytes_ = 0;
  unexpected_bytes_ = 0;
}

bool LearningPolicy::note_survey_ended(const Survey& survey) {
  has_unseen_text_ = false;
  text_bytes_ = survey.text_bytes;
  model_uses_ = survey.model_uses;
  if (is_recoding_) {
    is_recoding_ = false;
    ratio_ = survey.ratio;
    is_ratio_sure_ = written_bytes_ <= text_bytes_ / kSmallChangeOneIn;
    is_settled_ = has_model_;
    return false;
  }
  if (survey.text_bytes == 0) {
    is_settled_ = is_ratio_sure_ = has_model_;
    return false;
  }
  if (!needs_training(survey)) {
    grow_patient();
    return false;
  }
  surveyed_ratio_ = survey.ratio;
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
  return static_cast<double>(is_on_survey ? text_bytes_ : kExpectedGrowth * written_bytes_);
}

void LearningPolicy::note_trained(const Outcome& outcome) {
  // If the stored values all follow the choice already, there is nothing to recode, and the survey has measured them.
  const bool stays_settled = is_settled_ && outcome.kept_model && !is_eager_;
  has_model_ = outcome.has_model;
  is_recoding_ = outcome.was_on_survey && !stays_settled && (outcome.has_model || !outcome.kept_model);
  is_settled_ = is_recoding_ || stays_settled;
  if (stays_settled) is_ratio_sure_ = true;
  ratio_ = stays_settled ? surveyed_ratio_ : outcome.ratio;
  unexpected_bytes_ = 0;
  if (outcome.kept_model && outcome.was_on_survey) {
    grow_patient();
  } else {
    patience_ = patience_with_surprises_ = 1;
  }
  if (!has_model_) next_attempt_bytes_ = written_bytes_ + std::min(kRetryGrowth * written_bytes_, kMaxRetryBytes);
  if (outcome.was_on_survey) {
    write_sample_bytes_ = std::max(write_sample_bytes_, first_sample_bytes_);
    return;
  }
  text_bytes_ = written_bytes_;
  const bool was_largest = write_sample_bytes_ >= kMaxWriteSampleBytes || is_eager_;
  if (!was_largest && (has_model_ || write_sample_bytes_ == first_sample_bytes_))
    write_sample_bytes_ = std::min(kWriteSampleGrowth * write_sample_bytes_, kMaxWriteSampleBytes);
  if (was_largest && has_model_) write_sample_bytes_ = 0;
}

void LearningPolicy::start_over() {
  has_model_ = is_settled_ = false;
  written_bytes_ = text_bytes_ = text_bytes_at_training_ = next_attempt_bytes_ = 0;
  write_sample_bytes_ = first_sample_bytes_;
}

}  // namespace sardine
