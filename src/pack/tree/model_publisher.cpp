#include "pack/tree/model_publisher.h"

#include <utility>

#include "codec/learning/holdout.h"
#include "keys/kind.h"

namespace sardine::pack {
namespace {

constexpr size_t kMaxKinds = 48;
constexpr size_t kSampleBytes = size_t{1} << 20;
constexpr size_t kFirstTrainingBytes = size_t{48} * 1024;
constexpr size_t kGrowthBetweenTrainings = 12;
// A model that another process has published is assumed to be good, so training waits until this much has been seen.
constexpr size_t kInheritedBytes = size_t{8} << 20;
constexpr size_t kDriftWindowBytes = size_t{4} << 20;
constexpr double kDriftRatio = 1.25;
constexpr double kLeastGain = 0.05;

// Trains a model. Returns null unless it is clearly better than `current`, and saves more than its own size on the data
// that the sample stands for at this `scale`.
std::unique_ptr<RowModel> train(const Sample& sample, double scale, const RowModel* current) {
  const Holdout holdout(sample.items());
  auto model = train_rows(holdout.training, scale);
  if (!model) return nullptr;
  double old_size = 0;
  double new_size = 0;
  for (const Bytes item : holdout.test) {
    old_size += static_cast<double>(current != nullptr ? sizeof(ModelName) + current->coded_size(item)
                                                       : item.size() - SampledField::kFramingBytes);
    new_size += static_cast<double>(sizeof(ModelName) + model->coded_size(item));
  }
  const bool pays = (old_size - new_size) * scale * Holdout::kTestedOneIn > static_cast<double>(model->memory_bytes());
  return pays && new_size < (1 - kLeastGain) * old_size ? std::move(model) : nullptr;
}

}  // namespace

// `user:7:bio` and `user:7:avatar` are two kinds, and `session:af31` and `session:c2` are one.
ModelPublisher::Kind& ModelPublisher::kind_of(Bytes key, bool is_row) {
  name_ = is_row ? "row " : "text ";
  const size_t prefix_size = name_.size();
  const KeyKind words = sardine::kind_of(key);
  name_ += words.family;
  if (!words.suffix.empty()) name_.append(" ").append(words.suffix);
  if (const auto found = kinds_.find(name_); found != kinds_.end()) return found->second;
  if (kinds_.size() >= kMaxKinds) name_.resize(prefix_size);
  const auto [kind, is_new] = kinds_.try_emplace(name_, name_);
  if (is_new) {
    // Another fiber may meet the kind while the catalogue is being asked.
    kind->second.train_at_bytes_ = kInheritedBytes;
    kind->second.model_ = store_.newest_for(kind->first);
    kind->second.train_at_bytes_ = kind->second.model_ != nullptr ? kInheritedBytes : kFirstTrainingBytes;
  }
  return kind->second;
}

void ModelPublisher::observe(Kind& kind, const Item& item) {
  kind.seen_bytes_ += item.bytes.size();
  if (!kind.sample_) kind.sample_ = std::make_unique<Sample>(kSampleBytes);
  if (!kind.sample_->wants_next()) return;
  Scratch row;
  if (item.kind == Item::Kind::kString) {
    SampledField{"", item.bytes}.append_to(row);
  } else {
    item.for_each_field([&](Bytes name, Bytes value) { SampledField{name, value}.append_to(row); });
  }
  kind.sample_->add(row.view(), 0);
}

void ModelPublisher::Kind::note_coded(size_t text_bytes, size_t coded_bytes) {
  text_bytes_ += text_bytes;
  coded_bytes_ += coded_bytes;
  if (text_bytes_ < kDriftWindowBytes) return;
  const double ratio = static_cast<double>(coded_bytes_) / static_cast<double>(text_bytes_);
  coded_bytes_ = 0;
  text_bytes_ = 0;
  if (usual_ratio_ == 0) usual_ratio_ = ratio;
  if (ratio < kDriftRatio * usual_ratio_) return;
  // The next model is to learn from the new data alone.
  sample_.reset();
  seen_bytes_ = 0;
  train_at_bytes_ = kSampleBytes;
}

void ModelPublisher::start_training(Kind& kind) {
  // The model will code what comes until the next training, which is that many times what has been seen.
  const double scale = kind.sample_->scale() * kGrowthBetweenTrainings;
  const RowModel* current = kind.model_ != nullptr ? kind.model_->model.get() : nullptr;
  // If no thread can be started, train_and_publish() does the training itself. std::async copies the job for each of
  // its two launch policies.
  const auto job = [sample = std::shared_ptr<const Sample>(std::move(kind.sample_)), scale, current] {
    return train(*sample, scale, current);
  };
  kind.training_ = std::async(std::launch::async | std::launch::deferred, job);
  kind.train_at_bytes_ = kGrowthBetweenTrainings * kind.seen_bytes_;
}

void ModelPublisher::train_and_publish(bool awaits_training) {
  for (auto& [name, kind] : kinds_) {
    if (!kind.training_.valid() && kind.sample_ && kind.seen_bytes_ >= kind.train_at_bytes_) start_training(kind);
    if (!kind.training_.valid()) continue;
    // Without any model, what is written meanwhile would stay several times too large for good.
    const bool can_go_on = kind.model_ != nullptr && !awaits_training;
    if (can_go_on && kind.training_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout) continue;
    if (auto model = kind.training_.get()) {
      if (const StoredModel* stored = store_.publish(name, std::move(model))) kind.model_ = stored;
    }
    kind.text_bytes_ = kind.coded_bytes_ = 0;
    kind.usual_ratio_ = 0;
  }
}

}  // namespace sardine::pack
