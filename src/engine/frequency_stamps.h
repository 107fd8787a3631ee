#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/random.h"

namespace sardine {

// Tells from a one-byte stamp how often a key is used. Its count rises by four each time that its uses double, and
// falls by four a minute. The stamp is the tick, on a dial of 255, at which the count will have fallen to nothing.
//
// A stamp would look fresh again once the dial had gone round, so a sweep clears the faded ones before then.
class FrequencyStamps {
 public:
  static constexpr unsigned kMaxCount = 100;

  void tick(int64_t now_ms) {
    const int64_t ticks = now_ms / kTickMs;
    // Every count has faded after this long, so a clock that jumps cannot turn the dial too far.
    if (ticks_ != 0) dial_ += static_cast<uint64_t>(std::clamp<int64_t>(ticks - ticks_, 0, kMaxCount));
    ticks_ = ticks;
  }

  uint8_t after_use(uint8_t stamp) {
    // The chance of a rise is 2 to the power of minus a quarter of the count above the first.
    constexpr std::array<uint64_t, kStepsPerDoubling> kChances = {0xFFFF'FFFF, 0xD744'FCCB, 0xB504'F334, 0x9837'F052};
    const unsigned count = count_of(stamp);
    if (count < kFirstCount) return stamp_for(kFirstCount);
    const unsigned steps = count - kFirstCount;
    const bool rises = random_.next() >> 32 <= kChances[steps % kStepsPerDoubling] >> steps / kStepsPerDoubling;
    return stamp_for(count + (rises ? 1 : 0));
  }

  uint8_t stamp_for(unsigned count) const {
    return static_cast<uint8_t>(1 + (dial_ + std::min(count, kMaxCount)) % kMarks);
  }
  unsigned count_of(uint8_t stamp) const {
    const unsigned ahead = (kMarks + stamp - stamp_for(0)) % kMarks;
    return stamp != 0 && ahead <= kMaxCount ? ahead : 0;
  }

  bool wants_sweep() const { return dial_ >= swept_dial_ + kTicksBetweenSweeps; }
  void begin_sweep() { swept_dial_ = dial_; }
  std::array<uint8_t, 256> renaming() const {
    std::array<uint8_t, 256> renamed{};
    for (unsigned stamp = 1; stamp < renamed.size(); ++stamp) {
      if (count_of(static_cast<uint8_t>(stamp)) > 0) renamed[stamp] = static_cast<uint8_t>(stamp);
    }
    return renamed;
  }

 private:
  static constexpr unsigned kMarks = 255;
  static constexpr unsigned kStepsPerDoubling = 4;
  static constexpr unsigned kFirstCount = 5;
  static constexpr unsigned kTicksBetweenSweeps = 40;
  static constexpr int64_t kTickMs = 15'000;

  uint64_t dial_ = 0;
  uint64_t swept_dial_ = 0;
  int64_t ticks_ = 0;
  Random random_{1};
};

}  // namespace sardine
