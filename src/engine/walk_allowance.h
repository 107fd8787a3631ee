#pragma once

#include <algorithm>
#include <cstdint>

namespace sardine {

// A walk visits every key, however little has changed, and a trickle of writes can keep giving reasons for one. So past
// the few in a row that learning takes, walks must be paid for: by writes, or else slowly by time.
class WalkAllowance {
 public:
  static constexpr int64_t kFreeWalks = 8;
  static constexpr int64_t kVisitsPerChange = 8;
  static constexpr int64_t kVisitsPerMs = 20;

  // `changes` is the count of all writes so far.
  bool allows_walk(size_t keys, uint64_t changes, int64_t now_ms) {
    const auto free_visits = kFreeWalks * static_cast<int64_t>(keys);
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

  void charge(size_t visits) { owed_visits_ += static_cast<int64_t>(visits); }

 private:
  int64_t owed_visits_ = 0;
  uint64_t changes_ = 0;
  int64_t paid_at_ms_ = 0;
};

}  // namespace sardine
