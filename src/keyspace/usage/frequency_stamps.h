#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/random.h"

namespace sardine {

// Tells from a one-byte stamp how often a key is used. A key's count rises by four each time that its uses double, and
// falls by one at each tick. There are four ticks a minute. Ticks are numbered on a dial that wraps after 255, and the
// stamp is the tick at which the count will have fallen to zero.
//
// A stamp would look fresh again once the dial had gone round, so before then a sweep clears the stamps whose count is
// zero.
class FrequencyStamps {
 public:
  static constexpr unsigned kMaxCount = 100;

  // Turns the dial by the ticks that have passed since the last call.
  void tick(int64_t now_ms) {
    const int64_t ticks = now_ms / kTickMs;
    // Every count has faded after this long, so a clock that jumps cannot turn the dial too far.
    if (ticks_ != 0) dial_ += static_cast<uint64_t>(std::clamp<int64_t>(ticks - ticks_, 0, kMaxCount));
    ticks_ = ticks;
  }

  // Returns the new stamp for a key that has just been used.
  uint8_t after_use(uint8_t stamp) {
    // The chance of a rise is 2^(-(count - kFirstCount) / 4).
    constexpr std::array<uint64_t, kStepsPerDoubling> kChances = {0xFFFF'FFFF, 0xD744'FCCB, 0xB504'F334, 0x9837'F052};
    const unsigned count = count_of(stamp);
    if (count < kFirstCount) return stamp_for(kFirstCount);
    const unsigned steps = count - kFirstCount;
    const bool rises = random_.next() >> 32 <= kChances[steps % kStepsPerDoubling] >> steps / kStepsPerDoubling;
    return stamp_for(count + (rises ? 1 : 0));
  }

  // Returns the stamp that stands for this count now.
  uint8_t stamp_for(unsigned count) const {
    return static_cast<uint8_t>(1 + (dial_ + std::min(count, kMaxCount)) % kMarks);
  }
  unsigned count_of(uint8_t stamp) const {
    const unsigned ahead = (kMarks + stamp - stamp_for(0)) % kMarks;
    return stamp != 0 && ahead <= kMaxCount ? ahead : 0;
  }

  bool wants_sweep() const { return dial_ >= swept_dial_ + kTicksBetweenSweeps; }
  void begin_sweep() { swept_dial_ = dial_; }
  // Returns a table that maps each stamp whose count is zero to 0, and every other stamp to itself.
  std::array<uint8_t, 256> renaming() const {
    std::array<uint8_t, 256> renamed{};
    for (unsigned stamp = 1; stamp < renamed.size(); ++stamp) {
      if (count_of(static_cast<uint8_t>(stamp)) > 0) renamed[stamp] = static_cast<uint8_t>(stamp);
    }
    return renamed;
  }

 private:
  static constexpr unsigned kMarks = 255;  // This is the number of positions on the dial.
  static constexpr unsigned kStepsPerDoubling = 4;
  static constexpr unsigned kFirstCount = 5;  // A use raises any lower count to this.
  static constexpr unsigned kTicksBetweenSweeps = 40;
  static constexpr int64_t kTickMs = 15'000;

  uint64_t dial_ = 0;        // This is how many ticks the dial has turned in all.
  uint64_t swept_dial_ = 0;  // This is `dial_` as it was when the last sweep began.
  int64_t ticks_ = 0;        // This is the time of the last tick() call, in units of kTickMs.
  Random random_{1};
};

}  // namespace sardine
