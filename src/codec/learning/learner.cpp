#include "codec/learning/learner.h"

#include <algorithm>
#include <future>

namespace sardine {
namespace {

constexpr size_t kMinSurveyBytes = size_t{64} * 1024;
constexpr size_t kMaxSurveyBytes = size_t{1536} * 1024;
constexpr size_t kEagerSurveyBytes = 8 * LearningPolicy::kEagerBytes;
// Training takes this many times its sample, with the sample itself.
constexpr size_t kTrainingBytesPerSampleByte = 4;
constexpr size_t kMaxSurveys = 4;
constexpr size_t kMaxTrainings = 3;

}  // namespace

// Runs select_model() on a thread of its own, which is given only the sample and immutable models.
class Learner::Training {
 public:
  Training(LearnerContext& context, Trainer train, const Sample& sample, double volume,
           std::shared_ptr<const Model> incumbent)
      : context_(context),
        bytes_(kTrainingBytesPerSampleByte * sample.memory_bytes()),
        selection_(
            std::async(std::launch::async, select_model, train, std::cref(sample), volume, std::move(incumbent))) {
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
    : context_(context), subject_(subject), policy_(subject.first_attempt_bytes, context.eager) {}

Learner::~Learner() {
  training_.reset();
  drop_sample();
  replace_model(kNoModel);
}

void Learner::wrote(size_t text_size, size_t stored_size, ItemMaker item) {
  policy_.note_write(text_size, stored_size);
  if (model_ != kNoModel || policy_.is_recoding()) return;

  if (state_ == State::kIdle && policy_.wants_write_sample()) {
    sample_ = std::make_unique<Sample>(SIZE_MAX);
    state_ = State::kSamplingWrites;
  }
  if (state_ == State::kSamplingWrites) {
    offer(stored_size, item);
    if (!policy_.is_write_sample_full(sample_->text_bytes())) return;
    policy_.note_write_sample_taken();
    state_ = State::kSampled;
  }
  advance();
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
  // A first model may train beside others, since uncoded data is waiting for it.
  const size_t max_trainings = sample_is_survey_ || context_.is_short_of_memory ? 1 : kMaxTrainings;
  if (state_ == State::kSampled && context_.trainings < max_trainings) {
    start_training();
  } else if (state_ == State::kTraining && training_->is_over()) {
    adopt(training_->wait());
  }
}

void Learner::start_training() {
  const Trainer train = context_.settings.compression || !is_active() ? subject_.train : subject_.train_uncompressed;
  const ModelId incumbent = context_.eager ? kNoModel : model_;
  const size_t room = context_.max_training_bytes - std::min(context_.max_training_bytes, context_.training_bytes);
  sample_->shrink_to(std::max(room / kTrainingBytesPerSampleByte, kMinSurveyBytes));
  try {
    training_ = std::make_unique<Training>(context_, train, *sample_, policy_.text_bytes_to_serve(sample_is_survey_),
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
  if (sample_is_survey_) --context_.surveys;
  sample_is_survey_ = false;
  sample_.reset();
  state_ = State::kIdle;
}

bool Learner::wants_pass() const {
  const size_t max_surveys = context_.is_short_of_memory ? 1 : kMaxSurveys;
  return is_active() && state_ == State::kIdle && context_.surveys < max_surveys && policy_.wants_survey(model_uses());
}

bool Learner::is_busy() const {
  const bool is_working = state_ != State::kIdle && state_ != State::kSamplingWrites;
  return is_working || (is_active() && policy_.has_survey_pending(model_uses()));
}

void Learner::begin_pass() {
  if (!wants_pass()) return;
  // The model that is trained once writes pause is the one that lasts, so it gets a larger sample.
  const size_t most = policy_.is_quiet() && !policy_.is_recoding() ? 2 * kMaxSurveyBytes : kMaxSurveyBytes;
  sample_ = std::make_unique<Sample>(context_.eager ? kEagerSurveyBytes
                                                    : std::clamp(context_.max_sample_bytes, kMinSurveyBytes, most));
  sample_is_survey_ = true;
  ++context_.surveys;
  state_ = State::kSurveying;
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
