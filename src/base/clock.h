#pragma once

#include <cstdint>

namespace sardine {

constexpr int64_t kSecondUs = 1'000'000;

// Tells the time in microseconds. It is an interface so that tests can control the time.
class Clock {
 public:
  virtual ~Clock() = default;

  // Returns the wall-clock time, which is used for deadlines.
  virtual int64_t unix_us() = 0;

  // Returns a time that never jumps, which is used for timeouts and time slices.
  virtual int64_t steady_us() = 0;

  // Returns the CPU time that the calling thread has used.
  virtual int64_t thread_cpu_us() = 0;
};

// Reads the operating system's clocks.
class SystemClock final : public Clock {
 public:
  int64_t unix_us() override;
  int64_t steady_us() override;
  int64_t thread_cpu_us() override;
};

}  // namespace sardine
