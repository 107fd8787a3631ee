#pragma once

#include <algorithm>
#include <cstdint>

namespace sardine {

// Limits how often recoding passes run. A pass visits every key, however little has changed, and a trickle of writes
// can keep giving reasons for one. So only the few passes in a row that learning takes are free. Each further pass must
// be paid for by writes, or slowly by the passing of time.
class PassAllowance {
 public:
  static constexpr int64_t kFreePasses = 8;
  static constexpr int64_t kVisitsPerChange = 8;
  static constexpr int64_t kVisitsPerMs = 20;

  // Returns whether a pass over `keys` keys may start now. `changes` is the count of all writes so far.
  bool allows_pass(size_t keys, uint64_t changes, int64_t now_ms) {
    const auto free_visits = kFreePasses * static_cast<int64_t>(keys);
    // Deleting most keys must not leave the rest with a long wait.
    owed_visits_ = std::min(owed_visits_, free_visits + static_cast<int64_t>(keys));
    // The count can be reset, and the clock set back.
    const auto new_changes = static_cast<int64_t>(changes - std::min(changes_, changes));
    const int64_t paid = kVisitsPerChange * new_changes + kVisitsPerMs * std::max<int64_t>(0, now_ms - paid_at_ms_);
    owed_visits_ = std::max<int64_t>(0, owed_visits_ - paid);
    changes_ = changes;
    paid_at_ms_ = now_ms;
    return owed_visits_ <= free_visits;
  }

  // Records that a pass has visited this many keys.
  void charge(size_t visits) { owed_visits_ += static_cast<int64_t>(visits); }

 private:
  int64_t owed_visits_ = 0;  // This counts the visits to keys that have not been paid for.
  // These two hold the count of writes and the time at the last allows_pass().
  uint64_t changes_ = 0;
  int64_t paid_at_ms_ = 0;
};

}  // namespace sardine
