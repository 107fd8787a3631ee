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
  explicit SweepPlan(int64_t now_ms) : due_ms_(kTags, now_ms) {}

  // Makes the tag due as soon as this deadline has passed. A tag that is already due earlier keeps its earlier time.
  void note_deadline(size_t tag, int64_t deadline_ms) { due_ms_[tag] = std::min(due_ms_[tag] - 1, deadline_ms) + 1; }

  // Returns the next tag that is due, and postpones that tag's next sweep. Returns nullopt if no tag is due.
  std::optional<size_t> take_due_tag(int64_t now_ms) {
    for (size_t tried = 0; tried < kTags; ++tried) {
      const size_t tag = next_tag_++ % kTags;
      if (due_ms_[tag] > now_ms) continue;
      due_ms_[tag] = now_ms + kLongestWaitMs;
      return tag;
    }
    return std::nullopt;
  }

  // Records the time spent on a sweep, and sets the pause that follows it. Sweeping gets a quarter of the time while it
  // finds many expired entries, and a hundredth otherwise.
  void note_work(int64_t now_us, int64_t spent_us, bool found_much) {
    rest_until_us_ = now_us + spent_us * (found_much ? 3 : 99);
  }
  // Returns the time at which the pause ends, on the clock that note_work() was given.
  int64_t rest_until_us() const { return rest_until_us_; }

 private:
  static constexpr int64_t kLongestWaitMs = 600'000;

  // This holds the time at which each tag is next due.
  std::vector<int64_t> due_ms_;
  // The search for a due tag goes on from here, modulo kTags.
  size_t next_tag_ = 0;
  int64_t rest_until_us_ = 0;
};

}  // namespace sardine::pack
