// This file has a time source that is cheap enough to read for every command.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace sardine {

// Returns the time in ticks, which TickScale converts. On x86-64 it reads the processor's counter, which, unlike the
// system's clock, does not wait for earlier loads to finish.
inline int64_t read_ticks() {
#ifdef __x86_64__
  return static_cast<int64_t>(__builtin_ia32_rdtsc());
#else
  return std::chrono::steady_clock::now().time_since_epoch().count();
#endif
}

// Learns how long a tick is by comparing ticks with the steady clock.
class TickScale {
 public:
  // Spins for 100 microseconds to get a first estimate.
  TickScale() {
    while (std::chrono::steady_clock::now() - origin_.time < std::chrono::microseconds(100)) {
    }
    refine();
  }

  // Updates the estimate. The more time has passed since construction, the more exact it is.
  void refine() {
    const Reading now;
    const std::chrono::duration<double, std::nano> elapsed = now.time - origin_.time;
    if (now.ticks > origin_.ticks) ns_per_tick_ = elapsed.count() / static_cast<double>(now.ticks - origin_.ticks);
  }

  // Returns the nanoseconds between two readings of read_ticks(). Cores' counters may differ a little, so the later
  // reading can be the lower. The result is then 0.
  int64_t ns_between(int64_t earlier, int64_t later) const {
    return static_cast<int64_t>(static_cast<double>(std::max<int64_t>(0, later - earlier)) * ns_per_tick_);
  }

 private:
  struct Reading {
    std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
    int64_t ticks = read_ticks();
  };

  // This reading was taken at construction.
  Reading origin_;
  double ns_per_tick_ = 1;
};

}  // namespace sardine
