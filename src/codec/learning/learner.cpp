#include "codec/learning/learner.h"

#include <algorithm>
#include <future>

namespace sardine {
namespace {

constexpr size_t kMinWriteSampleItems = 24;
constexpr size_t kCrowdedSurveyBytes = size_t{16} * 1024;
constexpr size_t kMinSurveyBytes = size_t{64} * 1024;
constexpr size_t kMaxSurveyBytes = size_t{1280} * 1024;
constexpr size_t kMeasuringSurveyBytes = size_t{768} * 1024;
constexpr size_t kEagerSurveyBytes = 8 * LearningPolicy::kEagerBytes;
constexpr size_t kMinTrainingSampleBytes = size_t{32} * 1024;
// More samples and trainings start only while those under way take less than this, so small ones go many at a time.
constexpr size_t kMaxBytesOfWriteSamples = size_t{3} << 20;
constexpr size_t kMaxBytesOfTrainings = size_t{6} << 20;
constexpr size_t kMaxTrainings = 48;

// Returns the memory that training on the sample takes at its peak, with the sample itself. Learning the format takes
// the most for each byte, but looks at only a part of a large sample.
size_t training_bytes_for(const Sample& sample) {
  constexpr size_t kFormatSampleBytes = size_t{320} * 1024;
  constexpr size_t kBytesPerFormatByte = 10;
  constexpr size_t kBytesPerByte = 5;
  constexpr size_t kBytesPerItem = 128;
  return std::max(kBytesPerFormatByte * std::min(sample.text_bytes(), kFormatSampleBytes),
                  kBytesPerByte * sample.text_bytes()) +
         kBytesPerItem * sample.size();
}

}  // namespace

// Runs select_model() on a thread of its own, which is given only the sample and immutable models.
class Learner::Training {
 public:
  Training(LearnerContext& context, Trainer train, const Sample& sample, Stakes stakes,
           std::shared_ptr<const Model> incumbent)
      : context_(context),
        bytes_(training_bytes_for(sample)),
        selection_(
            std::async(std::launch::async, select_model, train, std::cref(sample), stakes, std::move(incumbent))) {
    ++context_.trainings;
    context_.training_bytes += bytes_;
  }
  Training(const Training&) = delete;
  Training& operator=(const Training&) = delete;
  ~Training() {
    --context_.trainings;
    context_.training_bytes -= bytes_;
  }

  bool is_over() const { return selection_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
  Selection wait() { return selection_.get(); }

 private:
  LearnerContext& context_;
  size_t bytes_;
  std::future<Selection> selection_;
};

Learner::Learner(LearnerContext& context, Subject subject)
    : context_(context), subject_(subject), policy_(subject.first_sample_bytes, context.eager) {}

Learner::~Learner() {
  training_.reset();
  drop_sample();
  replace_model(kNoModel);
}

void Learner::wrote(size_t text_size, size_t stored_size, ItemMaker item) {
  policy_.note_write(text_size, stored_size);
  if (state_ == State::kIdle) {
    if (!policy_.wants_write_sample()) return;
    const size_t bytes = std::min(policy_.write_sample_bytes(), std::max(context_.max_sample_bytes, kMinSurveyBytes));
    if (bytes > subject_.first_sample_bytes &&
        context_.write_sample_bytes >= std::min(kMaxBytesOfWriteSamples, context_.max_training_bytes / 2))
      return;
    start_sample(State::kSamplingWrites, bytes, 0);
  }
  if (state_ == State::kSamplingWrites) {
    offer(stored_size, item);
    const bool has_enough_items =
        sample_->size() >= kMinWriteSampleItems || sample_->memory_bytes() >= kMinSurveyBytes || context_.eager;
    if (sample_->memory_bytes() < sample_limit_ || !has_enough_items) return;
    state_ = State::kSampled;
  }
  advance();
}

void Learner::start_sample(State state, size_t limit, size_t expected_bytes) {
  drop_sample();
  state_ = state;
  sample_is_survey_ = state == State::kSurveying;
  sample_limit_ = limit;
  (sample_is_survey_ ? context_.survey_bytes : context_.write_sample_bytes) += limit;
  sample_ = std::make_unique<Sample>(sample_is_survey_ ? limit : SIZE_MAX, expected_bytes);
}

void Learner::offer(size_t stored_size, ItemMaker item) {
  if (!sample_->wants_next()) return;
  Scratch space;
  sample_->add(item(space), stored_size);
}

void Learner::tick() {
  policy_.note_tick();
  advance();
  if (state_ != State::kIdle || !policy_.is_abandoned(model_uses()) || wants_pass()) return;
  replace_model(kNoModel);
  policy_.start_over();
}

void Learner::advance() {
  const auto has_room = [&] {
    const size_t bytes = context_.training_bytes + training_bytes_for(*sample_);
    return !context_.is_short_of_memory && context_.trainings < kMaxTrainings && bytes <= kMaxBytesOfTrainings;
  };
  if (state_ == State::kSampled && (context_.trainings == 0 || has_room())) {
    start_training();
  } else if (state_ == State::kTraining && training_->is_over()) {
    adopt(training_->wait());
  }
}

void Learner::start_training() {
  const Trainer train = context_.settings.compression || !is_active() ? subject_.train : subject_.train_uncompressed;
  const bool is_turned_off =
      model_ != kNoModel && !context_.settings.compression && context_.models.share(model_)->compresses();
  const ModelId incumbent = context_.eager || is_turned_off ? kNoModel : model_;
  const size_t room = context_.max_training_bytes - std::min(context_.max_training_bytes, context_.training_bytes);
  while (training_bytes_for(*sample_) > room && sample_->memory_bytes() > kMinTrainingSampleBytes) sample_->thin();
  try {
    training_ = std::make_unique<Training>(
        context_, train, *sample_,
        Stakes{policy_.text_bytes_to_serve(sample_is_survey_), policy_.required_gain(sample_is_survey_)},
        context_.models.share(incumbent));
    state_ = State::kTraining;
  } catch (const std::system_error&) {
    // No thread could be started, so the present model stays until there is reason for another try.
    adopt({context_.models.share(model_), policy_.ratio()});
  }
}

void Learner::adopt(const Selection& selection) {
  training_.reset();
  const bool kept_model = selection.winner == context_.models.share(model_);
  if (!kept_model) {
    const ModelId added = selection.winner ? context_.models.add(selection.winner) : kNoModel;
    const bool is_registry_full = selection.winner && added == kNoModel;
    if (!is_registry_full) replace_model(added);
  }
  policy_.note_trained({.was_on_survey = sample_is_survey_,
                        .has_model = model_ != kNoModel,
                        .kept_model = kept_model,
                        .ratio = selection.ratio});
  drop_sample();
}

void Learner::replace_model(ModelId model) {
  context_.models.retire(model_);
  model_ = model;
}

void Learner::drop_sample() {
  (sample_is_survey_ ? context_.survey_bytes : context_.write_sample_bytes) -= sample_limit_;
  sample_limit_ = 0;
  sample_is_survey_ = false;
  sample_.reset();
  state_ = State::kIdle;
}

bool Learner::wants_pass() const {
  const bool has_room = context_.survey_bytes < (context_.is_short_of_memory ? 1 : LearnerContext::kMaxSurveyBytes);
  const bool is_free = state_ == State::kIdle || state_ == State::kSamplingWrites;
  return is_active() && is_free && has_room && policy_.wants_survey(model_uses());
}

bool Learner::is_busy() const {
  const bool is_working = state_ != State::kIdle && state_ != State::kSamplingWrites;
  return is_working || (is_active() && policy_.has_survey_pending(model_uses()));
}

void Learner::begin_pass() {
  if (!wants_pass()) return;
  // The model that is trained once writes pause is the one that lasts, so it gets a larger sample.
  const size_t most = policy_.is_quiet() ? 2 * kMaxSurveyBytes : kMaxSurveyBytes;
  const size_t enough = std::min(context_.max_sample_bytes, 2 * policy_.known_text_bytes());
  // After recoding, a survey only measures the result.
  size_t limit = std::clamp(enough, kMinSurveyBytes, policy_.is_recoding() ? kMeasuringSurveyBytes : most);
  // Learners share the room for surveys by their text, so that a thousand of them need few passes.
  const double share =
      static_cast<double>(policy_.known_text_bytes() + 1) / static_cast<double>(context_.waiting_text_bytes + 1);
  limit = std::min(limit, std::max(static_cast<size_t>(share * LearnerContext::kMaxSurveyBytes), kCrowdedSurveyBytes));
  start_sample(State::kSurveying, context_.eager ? kEagerSurveyBytes : limit, policy_.likely_text_bytes(model_uses()));
  policy_.note_survey_begun();
}

void Learner::end_pass() {
  if (state_ != State::kSurveying) return;
  const auto sampled_bytes = static_cast<double>(sample_->text_bytes());
  const LearningPolicy::Survey survey = {
      .text_bytes = static_cast<size_t>(sampled_bytes * sample_->scale()),
      .ratio = static_cast<double>(sample_->stored_bytes() + 1) / (sampled_bytes + 1),
      .model_uses = model_uses(),
      .histogram = ByteHistogram(sample_->text())};
  if (policy_.note_survey_ended(survey)) {
    state_ = State::kSampled;
    advance();
  } else {
    drop_sample();
  }
}

}  // namespace sardine
