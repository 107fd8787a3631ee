#pragma once

#include "base/clock.h"

namespace sardine {

class FakeClock final : public Clock {
 public:
  int64_t unix_us() override { return now_us; }
  // It creeps on, so that time slices end.
  int64_t steady_us() override { return now_us + (creep_us_ += 10); }
  int64_t thread_cpu_us() override { return 0; }

  int64_t now_us = 1'800'000'000'000'000;

 private:
  int64_t creep_us_ = 0;
};

}  // namespace sardine
