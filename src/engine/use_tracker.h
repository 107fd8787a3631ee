#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/random.h"

namespace sardine {

// Keeps in one byte, the key's stamp, what an eviction policy needs to know of its use. A stamp is an epoch on a dial
// of 255, or zero for a key that is as cold as can be.
//
//   by recency:    the epoch of its last use. An epoch ends when a 32nd of the keys have been used in it, so the order
//                  is as fine on a busy server as on a quiet one.
//   by frequency:  the epoch in which its count will have faded to nothing. An epoch is a minute, and the count is the
//                  logarithm of its uses.
//
// A stamp would look fresh again once the dial had gone round, so housekeeping clears the old ones before then.
class UseTracker {
 public:
  enum class Mode : uint8_t { kOff, kRecency, kFrequency };

  Mode mode() const { return mode_; }
  void set_mode(Mode mode) { mode_ = mode; }

  // Call about ten times a second.
  void tick(int64_t now_ms) {
    const int64_t minute = now_ms / 60'000;
    // Every count has faded after this long, so a clock that jumps cannot turn the dial too far.
    if (mode_ == Mode::kFrequency) epoch_ += std::clamp<int64_t>(minute - minute_, 0, kMaxFrequency);
    minute_ = minute;
  }

  uint8_t after_use(uint8_t stamp, size_t key_count) {
    if (mode_ == Mode::kFrequency) {
      const unsigned count = frequency(stamp);
      const bool rises = count < 2 || (count < kMaxFrequency && random_.below(1U << (count - 2)) == 0);
      return stamp_for(epoch_ + count + (rises ? 1 : 0));
    }
    if (stamp != stamp_for(epoch_) && ++used_in_epoch_ > key_count / kEpochsPerTurnover) {
      ++epoch_;
      used_in_epoch_ = 0;
    }
    return stamp_for(epoch_);
  }

  unsigned frequency(uint8_t stamp) const {
    const unsigned epochs_ahead = kEpochs - age_of(stamp);
    return epochs_ahead <= kMaxFrequency ? epochs_ahead : 0;
  }

  // The higher, the better to evict.
  unsigned coldness(uint8_t stamp) const {
    return mode_ == Mode::kFrequency ? kMaxFrequency - frequency(stamp) : age_of(stamp);
  }

  // Returns true once each time that all stamps should be put through aged_stamps().
  bool begin_sweep() {
    if (epoch_ < swept_epoch_ + kEpochsBetweenSweeps) return false;
    swept_epoch_ = epoch_;
    return true;
  }

  // What each stamp should become.
  std::array<uint8_t, 256> aged_stamps() const {
    std::array<uint8_t, 256> aged{};
    for (unsigned number = 1; number < aged.size(); ++number) {
      const auto stamp = static_cast<uint8_t>(number);
      const bool is_old = mode_ == Mode::kFrequency ? frequency(stamp) == 0 : age_of(stamp) > kOldEpochs;
      aged[stamp] = is_old ? 0 : stamp;
    }
    return aged;
  }

 private:
  static constexpr unsigned kEpochs = 255;
  static constexpr unsigned kOldEpochs = 160;
  static constexpr unsigned kEpochsBetweenSweeps = 48;
  static constexpr size_t kEpochsPerTurnover = 32;
  static constexpr unsigned kMaxFrequency = 12;

  static uint8_t stamp_for(uint64_t epoch) { return static_cast<uint8_t>(1 + epoch % kEpochs); }
  unsigned age_of(uint8_t stamp) const {
    return stamp == 0 ? kEpochs : (kEpochs + stamp_for(epoch_) - stamp) % kEpochs;
  }

  Mode mode_ = Mode::kOff;
  uint64_t epoch_ = 0;
  uint64_t swept_epoch_ = 0;
  int64_t minute_ = 0;
  size_t used_in_epoch_ = 0;
  Random random_{1};
};

}  // namespace sardine
