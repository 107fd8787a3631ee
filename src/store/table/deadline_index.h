#pragma once

#include <array>
#include <optional>

#include "base/random.h"
#include "store/arena/block_array.h"
#include "store/cell.h"

namespace sardine {

// Keeps, for each page of a table, a time no later than the page's earliest deadline, so that expiry visits only the
// pages that may hold expired keys. It takes no memory until a deadline is noted.
class DeadlineIndex {
 public:
  static constexpr Deadline kNever = INT64_MAX;

  explicit DeadlineIndex(Arena& arena) : levels_{Level(arena), Level(arena), Level(arena), Level(arena)} {}

  // Returns the page's time, or kNever if it has none.
  Deadline of(size_t page) const { return to_deadline(levels_[0][page]); }
  // Lowers the page's time to `deadline`, if that is earlier.
  void note(size_t page, Deadline deadline);
  // Sets the page's time, which may raise it. Call it after reading the whole page.
  void correct(size_t page, Deadline earliest);

  // Returns the earliest time of any page, or kNever.
  Deadline earliest() const { return to_deadline(most_urgent_); }
  // Returns the page with the earliest time, if that time has passed.
  std::optional<size_t> next_due(int64_t now_ms) const;
  // Picks a random group of neighbouring pages, and returns the one with the earliest time. If none of them has a time,
  // it returns the page with the earliest time of all. Returns nothing if no page has a time.
  std::optional<size_t> draw_early_page(Random& random) const;

  // Forgets the pages from index `page_count` on.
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

  // Returns the index of the item with the earliest time in one level, from `first` up to but not including `end`.
  size_t most_urgent_in(size_t level, size_t first, size_t end) const;
  // Returns the page with the earliest time among those that this item of this level covers.
  size_t most_urgent_page_under(size_t level, size_t index) const;

  // The first level has the pages. Each item of the next is the most urgent of kFanout items of the one before.
  std::array<Level, kLevels> levels_;
  Urgency most_urgent_ = 0;
};

}  // namespace sardine
