#pragma once

#include <algorithm>

#include "base/random.h"

namespace sardine {

// Keeps in one byte, the key's stamp, what an eviction policy needs to know of its use. Zero is a key never stamped.
//
//   by recency:    the epoch of its last use. An epoch ends when a 32nd of the keys have been used in it, so the order
//   is
//                  as fine on a busy server as on a quiet one.
//   by frequency:  the minute of its last use (4 bits), and the logarithm of its uses (4 bits), which fades by one a
//   minute.
class UseTracker {
 public:
  enum class Mode : uint8_t { kOff, kRecency, kFrequency };

  Mode mode() const { return mode_; }
  void set_mode(Mode mode) { mode_ = mode; }

  uint8_t after_use(uint8_t stamp, size_t key_count, int64_t now_ms) {
    if (mode_ == Mode::kFrequency) {
      const unsigned count = frequency(stamp, now_ms);
      const bool rises = count < 2 || (count < kMaxFrequency && random_.below(1U << (count - 2)) == 0);
      return static_cast<uint8_t>(minute(now_ms) << 4 | (count + (rises ? 1 : 0)));
    }
    if (stamp != epoch_ && ++used_in_epoch_ > key_count / kEpochsPerTurnover) {
      epoch_ = static_cast<uint8_t>(epoch_ % kEpochs + 1);
      used_in_epoch_ = 0;
    }
    return epoch_;
  }

  static unsigned frequency(uint8_t stamp, int64_t now_ms) {
    const unsigned count = stamp & 0x0FU;
    return count - std::min(count, (minute(now_ms) - (stamp >> 4U)) & 0x0FU);
  }

  // The higher, the better to evict.
  unsigned coldness(uint8_t stamp, int64_t now_ms) const {
    if (mode_ == Mode::kFrequency) return 0x0F - frequency(stamp, now_ms);
    return stamp == 0 ? kEpochs : (kEpochs + epoch_ - stamp) % kEpochs;
  }

 private:
  static constexpr unsigned kEpochs = 255;
  static constexpr size_t kEpochsPerTurnover = 32;
  // Short of 15, so that a key once hot and now forgotten shows as cold for part of each 16 minutes.
  static constexpr unsigned kMaxFrequency = 12;

  static unsigned minute(int64_t now_ms) { return static_cast<unsigned>(now_ms / 60'000) & 0x0FU; }

  Mode mode_ = Mode::kOff;
  uint8_t epoch_ = 1;
  size_t used_in_epoch_ = 0;
  Random random_{1};
};

}  // namespace sardine
