#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "pack/format_v1/key_format.h"

namespace sardine::pack {

// Decides which of the default layout's hash tags to sweep, and when. A sweep scans a tag and erases its expired
// entries. A tag is due just after the earliest deadline that this process has written to it or seen in it. It is also
// due now and then regardless, for the entries that other processes may have left.
class SweepPlan {
 public:
  // Every tag is due at once in a new plan.
  explicit SweepPlan(int64_t now_ms)
      : by_routine_{std::vector(kTags, now_ms)}, by_deadline_{std::vector(kTags, INT64_MAX)} {}

  // Makes the tag due as soon as this deadline has passed. A tag that is already due earlier keeps its earlier time.
  void note_deadline(size_t tag, int64_t deadline_ms) {
    int64_t& due_ms = by_deadline_.due_ms[tag];
    due_ms = std::min(due_ms - 1, deadline_ms) + 1;
  }

  // Returns the next tag that is due, and postpones that tag's next sweep. Returns nullopt if no tag is due. The two
  // reasons for being due take turns, so that neither has to wait for a whole lap of the other.
  std::optional<size_t> take_due_tag(int64_t now_ms) {
    is_routines_turn_ = !is_routines_turn_;
    std::optional<size_t> tag = (is_routines_turn_ ? by_routine_ : by_deadline_).next_due(now_ms);
    if (!tag) tag = (is_routines_turn_ ? by_deadline_ : by_routine_).next_due(now_ms);
    if (!tag) return std::nullopt;
    by_routine_.due_ms[*tag] = now_ms + kLongestWaitMs;
    by_deadline_.due_ms[*tag] = INT64_MAX;
    return tag;
  }

  // Records the time spent on a sweep, and sets the pause that follows it. Sweeping gets a quarter of the time while it
  // finds many expired entries, and a hundredth otherwise. The time spent may have gone on waiting
  // for a slow backend, so the pause has a limit.
  void note_work(int64_t now_us, int64_t spent_us, bool found_much) {
    rest_until_us_ = now_us + std::min(spent_us * (found_much ? 3 : 99), kLongestRestUs);
  }
  // Returns the time at which the pause ends, on the clock that note_work() was given.
  int64_t rest_until_us() const { return rest_until_us_; }

 private:
  static constexpr int64_t kLongestWaitMs = 600'000;
  static constexpr int64_t kLongestRestUs = 500'000;

  // Holds the time at which each tag is next due for one reason.
  struct Rota {
    std::optional<size_t> next_due(int64_t now_ms) {
      for (size_t tried = 0; tried < kTags; ++tried) {
        const size_t tag = next_tag++ % kTags;
        if (due_ms[tag] <= now_ms) return tag;
      }
      return std::nullopt;
    }

    std::vector<int64_t> due_ms;
    size_t next_tag = 0;  // The search goes on from here, modulo kTags.
  };

  Rota by_routine_;
  Rota by_deadline_;
  bool is_routines_turn_ = false;
  int64_t rest_until_us_ = 0;
};

}  // namespace sardine::pack
