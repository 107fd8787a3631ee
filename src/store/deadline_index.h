#pragma once

#include <array>
#include <optional>

#include "base/random.h"
#include "store/block_array.h"
#include "store/cell.h"

namespace sardine {

// For each page of a table, a time no later than its earliest deadline, so that expiry visits only pages that may hold
// something dead. It takes no memory until a deadline is noted.
class DeadlineIndex {
 public:
  static constexpr Deadline kNever = INT64_MAX;

  explicit DeadlineIndex(Arena& arena) : levels_{Level(arena), Level(arena), Level(arena), Level(arena)} {}

  Deadline of(size_t page) const { return to_deadline(levels_[0][page]); }
  // Lowers the page's time, if this is earlier.
  void note(size_t page, Deadline deadline);
  // Sets the page's time, for when the page has been read through.
  void correct(size_t page, Deadline earliest);

  Deadline earliest() const { return to_deadline(most_urgent_); }
  // Returns the page with the earliest time, if that time has passed.
  std::optional<size_t> next_due(int64_t now_ms) const;
  // Returns the earliest page of some group of pages, if any page has a time.
  std::optional<size_t> draw_early_page(Random& random) const;

  void truncate(size_t page_count);
  size_t memory_bytes() const;

 private:
  // Times are stored as their distance from kNever, so that an item that was never set means "never".
  using Urgency = uint64_t;
  using Level = BlockArray<Urgency>;
  static constexpr size_t kFanout = 32;
  static constexpr size_t kLevels = 4;

  static Urgency to_urgency(Deadline deadline) { return Urgency{kNever} - static_cast<Urgency>(deadline); }
  static Deadline to_deadline(Urgency urgency) { return static_cast<Deadline>(Urgency{kNever} - urgency); }

  size_t most_urgent_in(size_t level, size_t first, size_t end) const;
  size_t most_urgent_page_under(size_t level, size_t index) const;

  // The first level has the pages. Each item of the next is the most urgent of kFanout items of the one before.
  std::array<Level, kLevels> levels_;
  Urgency most_urgent_ = 0;
};

}  // namespace sardine
