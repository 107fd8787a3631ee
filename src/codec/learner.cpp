#include "codec/learner.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <utility>

#include "codec/contest.h"

namespace sardine {
namespace {

constexpr size_t kKilobyte = 1024;
constexpr size_t kMaxWriteSampleBytes = 256 * kKilobyte;
constexpr size_t kMinSurveyBytes = 64 * kKilobyte;
constexpr size_t kMaxSurveyBytes = 1536 * kKilobyte;
constexpr size_t kMaxAttemptInterval = 16'384 * kKilobyte;

// Past this, more data of the same sort gives neither a larger sample nor a larger model.
constexpr size_t kFullyGrownBytes = 8192 * kKilobyte;
constexpr size_t kEagerBytes = 1024;

// Training takes this many times its sample, with the sample itself.
constexpr size_t kTrainingBytesPerSampleByte = 4;

constexpr size_t kMaxSurveys = 4;
constexpr size_t kMaxTrainings = 3;
constexpr size_t kMaxPatience = 64;
constexpr double kRatioDrift = 0.05;
constexpr float kMixDrift = 0.03F;

}  // namespace

// A contest on its own thread, which gets only the sample and immutable models.
class Learner::Training {
 public:
  Training(Workshop& workshop, Trainer train, const Sample& sample, double volume,
           std::shared_ptr<const Model> incumbent)
      : workshop_(workshop),
        bytes_(kTrainingBytesPerSampleByte * sample.memory_bytes()),
        verdict_(std::async(std::launch::async, hold_contest, train, std::cref(sample), volume, std::move(incumbent))) {
    ++workshop_.trainings;
    workshop_.training_bytes += bytes_;
  }
  Training(const Training&) = delete;
  Training& operator=(const Training&) = delete;
  ~Training() {
    --workshop_.trainings;
    workshop_.training_bytes -= bytes_;
  }

  bool is_over() const { return verdict_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
  Verdict wait() { return verdict_.get(); }

 private:
  Workshop& workshop_;
  size_t bytes_;
  std::future<Verdict> verdict_;
};

Learner::Learner(Workshop& workshop, Subject subject) : workshop_(workshop), subject_(subject) {
  if (workshop.eager) subject_.first_attempt_bytes = kEagerBytes;
  next_attempt_ = subject_.first_attempt_bytes;
}

Learner::~Learner() {
  training_.reset();
  drop_sample();
  workshop_.shelf.retire(model_);
}

void Learner::wrote(size_t text_size, size_t stored_size, ItemMaker item) {
  written_ += text_size;
  stored_ += stored_size;
  quiet_ticks_ = 0;
  if (model_ != kNoModel || recoding_) return;

  if (state_ == State::kIdle && written_ >= next_attempt_) {
    sample_ = std::make_unique<Sample>(SIZE_MAX);
    state_ = State::kSamplingWrites;
  }
  if (state_ == State::kSamplingWrites) {
    offer(stored_size, item);
    if (sample_->text_bytes() < std::min(next_attempt_, kMaxWriteSampleBytes)) return;
    state_ = State::kSampled;
    stored_ = 0;
  }
  advance();
}

void Learner::offer(size_t stored_size, ItemMaker item) {
  if (!sample_->wants_next()) return;
  Scratch space;
  sample_->add(item(space), stored_size);
}

void Learner::tick() {
  ++quiet_ticks_;
  advance();
  const bool idle = state_ == State::kIdle && !recoding_;
  if (idle && settled_ && is_quiet() && workshop_.shelf.uses(model_) == 0 && !wants_walk()) start_over();
}

// A first model may train beside others, since uncoded data is waiting for it.
void Learner::advance() {
  if (state_ == State::kSampled &&
      workshop_.trainings < (sample_is_survey_ || workshop_.is_short_of_memory ? 1 : kMaxTrainings)) {
    double volume = static_cast<double>(sample_is_survey_ ? volume_ : written_);
    if (workshop_.eager) volume = 1e9;
    const Trainer train = workshop_.settings.compression || !is_active() ? subject_.train : subject_.train_uncompressed;
    const bool challenges = model_ != kNoModel && !workshop_.eager;
    const size_t room = workshop_.max_training_bytes - std::min(workshop_.max_training_bytes, workshop_.training_bytes);
    sample_->shrink_to(std::max(room / kTrainingBytesPerSampleByte, kMinSurveyBytes));
    try {
      training_ = std::make_unique<Training>(workshop_, train, *sample_, volume,
                                             challenges ? workshop_.shelf.share(model_) : nullptr);
      state_ = State::kTraining;
    } catch (const std::system_error&) {
      // No thread can be had, so the present model stays until there is reason for another try.
      adopt({workshop_.shelf.share(model_), ratio_});
    }
  } else if (state_ == State::kTraining && training_->is_over()) {
    adopt(training_->wait());
  }
}

void Learner::adopt(const Verdict& verdict) {
  training_.reset();
  settled_ = recoding_ = sample_is_survey_;
  drop_sample();

  if (verdict.winner == workshop_.shelf.share(model_)) {
    patience_ = std::min(2 * patience_, kMaxPatience);
  } else {
    const ModelId added = verdict.winner ? workshop_.shelf.add(verdict.winner) : kNoModel;
    const bool shelf_is_full = verdict.winner && added == kNoModel;
    if (!shelf_is_full) workshop_.shelf.retire(std::exchange(model_, added));
    patience_ = 1;
  }
  ratio_ = verdict.ratio;
  if (model_ == kNoModel) next_attempt_ = written_ + std::min(3 * written_, kMaxAttemptInterval);
  if (!settled_) volume_ = written_;
}

void Learner::drop_sample() {
  workshop_.surveys -= std::exchange(sample_is_survey_, false) ? 1 : 0;
  sample_.reset();
  state_ = State::kIdle;
}

void Learner::start_over() {
  workshop_.shelf.retire(std::exchange(model_, kNoModel));
  settled_ = false;
  written_ = stored_ = volume_ = volume_at_contest_ = 0;
  next_attempt_ = subject_.first_attempt_bytes;
}

// Enough for a look once writes pause.
bool Learner::has_changed_a_little() const {
  return model_ != kNoModel &&
         (!settled_ || !ratio_is_sure_ || written_ > volume_ / 16 || workshop_.shelf.uses(model_) < uses_ / 8);
}

// Enough for a look while they go on. Patience spaces out the looks at data that is busy but stays alike.
bool Learner::has_changed_a_lot() const {
  if (model_ == kNoModel) return false;
  if (workshop_.eager) return written_ > kEagerBytes;
  const size_t enough = std::max(volume_, kMaxWriteSampleBytes) * patience_;
  const double unexpected = static_cast<double>(stored_) - ratio_ * static_cast<double>(written_);
  return written_ > 3 * enough || unexpected > static_cast<double>(enough) / 8;
}

bool Learner::wants_walk() const {
  return is_active() && state_ == State::kIdle &&
         workshop_.surveys < (workshop_.is_short_of_memory ? 1 : kMaxSurveys) &&
         (recoding_ || has_changed_a_lot() || (is_quiet() && has_changed_a_little()));
}

bool Learner::is_busy() const {
  const bool working = state_ != State::kIdle && state_ != State::kSamplingWrites;
  return working || (is_active() && (recoding_ || has_changed_a_little()));
}

void Learner::begin_walk() {
  if (!wants_walk()) return;
  // The model that is trained once writes pause is the one that lasts.
  const size_t most = is_quiet() && !recoding_ ? 2 * kMaxSurveyBytes : kMaxSurveyBytes;
  sample_ = std::make_unique<Sample>(workshop_.eager ? 8 * kEagerBytes
                                                     : std::clamp(workshop_.max_sample_bytes, kMinSurveyBytes, most));
  sample_is_survey_ = true;
  ++workshop_.surveys;
  state_ = State::kSurveying;
  if (!recoding_) written_ = stored_ = 0;
}

void Learner::end_walk() {
  if (state_ != State::kSurveying) return;
  volume_ = static_cast<size_t>(static_cast<double>(sample_->text_bytes()) * sample_->scale());
  uses_ = workshop_.shelf.uses(model_);
  const double measured =
      static_cast<double>(sample_->stored_bytes() + 1) / static_cast<double>(sample_->text_bytes() + 1);
  if (std::exchange(recoding_, false)) {
    ratio_ = measured;
    ratio_is_sure_ = written_ <= volume_ / 16;
    settled_ = model_ != kNoModel;
    drop_sample();
  } else if (needs_contest(measured)) {
    volume_at_contest_ = volume_;
    mix_at_contest_ = ByteMix(sample_->text());
    state_ = State::kSampled;
    advance();
  } else {
    patience_ = std::min(2 * patience_, kMaxPatience);
    drop_sample();
  }
}

bool Learner::needs_contest(double measured_ratio) const {
  const bool grown = volume_ > 2 * volume_at_contest_ && volume_at_contest_ < kFullyGrownBytes;
  const bool shrunk = volume_ < volume_at_contest_ / 4;
  const bool drifted = std::abs(measured_ratio / ratio_ - 1) > kRatioDrift ||
                       ByteMix(sample_->text()).distance_to(mix_at_contest_) > kMixDrift ||
                       (is_quiet() && !ratio_is_sure_);
  return !settled_ || grown || shrunk || drifted || workshop_.eager;
}

}  // namespace sardine
