#include "keyspace/usage/recency_stamps.h"

#include <algorithm>
#include <numeric>

namespace sardine {
namespace {

constexpr size_t kEpochsBeforeMerging = 200;
constexpr size_t kEpochsAfterMerging = 140;
// Ages are taken to be at least this, so that the youngest epochs do not count as endlessly long for their age.
constexpr int64_t kLeastAgeMs = 100;

}  // namespace

RecencyStamps::RecencyStamps() : free_(UINT8_MAX) {
  std::iota(free_.begin(), free_.end(), 1);
  std::iota(renaming_.begin(), renaming_.end(), 0);
}

// With no stamp free, the present epoch goes on.
void RecencyStamps::begin_epoch(int64_t now_ms) {
  used_in_epoch_ = 0;
  if (!free_.empty()) insert_epoch(epochs_.size(), now_ms, now_ms);
}

void RecencyStamps::insert_epoch(size_t position, int64_t unix_ms, int64_t now_ms) {
  epochs_.insert(epochs_.begin() + static_cast<ptrdiff_t>(position), {free_.back(), unix_ms, unix_ms});
  free_.pop_back();
  if (epochs_.size() >= kEpochsBeforeMerging) merge_epochs(now_ms);
  for (size_t index = 0; index < epochs_.size(); ++index) rank_[epochs_[index].stamp] = static_cast<uint8_t>(index + 1);
}

void RecencyStamps::merge_epochs(int64_t now_ms) {
  const auto blur_of_merging = [&](size_t older) {
    const int64_t last_ms = epochs_[older + 1].last_ms;
    return static_cast<double>(last_ms - epochs_[older].first_ms) /
           static_cast<double>(std::max(now_ms - last_ms, kLeastAgeMs));
  };
  while (epochs_.size() > kEpochsAfterMerging) {
    size_t best = 0;
    for (size_t older = 1; older + 2 < epochs_.size(); ++older) {
      if (blur_of_merging(older) < blur_of_merging(best)) best = older;
    }
    epochs_[best].last_ms = epochs_[best + 1].last_ms;
    retire(epochs_[best + 1].stamp, epochs_[best].stamp);
    epochs_.erase(epochs_.begin() + static_cast<ptrdiff_t>(best + 1));
  }
}

void RecencyStamps::retire(uint8_t stamp, uint8_t successor) {
  std::ranges::replace(renaming_, stamp, successor);
  retired_.push_back(stamp);
}

uint8_t RecencyStamps::stamp_at(int64_t unix_ms, int64_t now_ms) {
  const int64_t tolerance_ms = (now_ms - unix_ms) / 20;
  const auto next =
      std::ranges::find_if(epochs_, [&](const Epoch& epoch) { return epoch.last_ms >= unix_ms - tolerance_ms; });
  if (next != epochs_.end() && next->first_ms <= unix_ms + tolerance_ms) return next->stamp;
  if (free_.empty()) return 0;
  const uint8_t stamp = free_.back();
  insert_epoch(static_cast<size_t>(next - epochs_.begin()), unix_ms, now_ms);
  return renaming_[stamp];
}

std::optional<int64_t> RecencyStamps::idle_ms(uint8_t stamp, int64_t now_ms) const {
  if (renaming_[stamp] == 0) return std::nullopt;
  const Epoch& epoch = epochs_[rank_[renaming_[stamp]] - 1];
  const int64_t least_ms = std::max<int64_t>(now_ms - epoch.last_ms, 0);
  const int64_t spread_ms = epoch.last_ms - epoch.first_ms;
  if (spread_ms > std::max(least_ms / 3, kEpochMs)) return std::nullopt;
  return least_ms + spread_ms / 2;
}

void RecencyStamps::forget_all() {
  epochs_.clear();
  free_.clear();
  retired_.resize(UINT8_MAX);
  std::iota(retired_.begin(), retired_.end(), 1);
  renaming_.fill(0);
  sweeping_ = 0;
}

void RecencyStamps::end_sweep() {
  for (size_t index = 0; index < sweeping_; ++index) {
    renaming_[retired_[index]] = retired_[index];
    free_.push_back(retired_[index]);
  }
  retired_.erase(retired_.begin(), retired_.begin() + static_cast<ptrdiff_t>(sweeping_));
  sweeping_ = 0;
}

}  // namespace sardine
