#pragma once

#include <optional>
#include <vector>

#include "store/cell.h"

namespace sardine {

// For each page of a table, a time no later than its earliest deadline, so that expiry visits only pages that may hold
// something dead. It takes no memory until a deadline is noted.
class DeadlineIndex {
 public:
  static constexpr Deadline kNever = INT64_MAX;

  Deadline of(size_t page) const { return page < pages_.size() ? pages_[page] : kNever; }

  // Lowers the page's time, if this is earlier.
  void note(size_t page, Deadline deadline) {
    if (deadline < of(page)) lower(page, deadline);
  }

  // For when the page has been read through, and its true earliest deadline is known.
  void correct(size_t page, Deadline earliest);

  // A page whose time has passed. Successive calls go round the table.
  std::optional<size_t> next_due(int64_t now_ms);

  Deadline earliest() const;
  void truncate(size_t page_count);
  size_t memory_bytes() const { return (pages_.capacity() + groups_.capacity()) * sizeof(Deadline); }

 private:
  static constexpr size_t kGroupPages = 64;

  void lower(size_t page, Deadline deadline);

  std::vector<Deadline> pages_;
  std::vector<Deadline> groups_;  // The minimum of each group of pages.
  size_t next_group_ = 0;
};

}  // namespace sardine
