#pragma once

#include <chrono>
#include <thread>

namespace sardine {

// Keeps a thread's work to a rate, by sleeping. Time that the work itself took is not made up for later.
class RateLimit {
 public:
  explicit RateLimit(size_t most_per_second) : most_per_second_(most_per_second) {}

  size_t most_per_second() const { return most_per_second_; }

  // Counts work that has been done, and sleeps if that is needed.
  void pay(size_t work) {
    constexpr size_t kRestsPerSecond = 100;
    unpaid_work_ += work;
    if (unpaid_work_ < most_per_second_ / kRestsPerSecond) return;
    std::this_thread::sleep_until(last_rest_ + std::chrono::microseconds(unpaid_work_ * 1'000'000 / most_per_second_));
    unpaid_work_ = 0;
    last_rest_ = std::chrono::steady_clock::now();
  }

 private:
  size_t most_per_second_;
  size_t unpaid_work_ = 0;
  std::chrono::steady_clock::time_point last_rest_ = std::chrono::steady_clock::now();
};

}  // namespace sardine
