#include "store/deadline_index.h"

#include <algorithm>
#include <span>

namespace sardine {

void DeadlineIndex::lower(size_t page, Deadline deadline) {
  const size_t group = page / kGroupPages;
  if (page >= pages_.size()) {
    pages_.resize(page + 1, kNever);
    groups_.resize(group + 1, kNever);
  }
  pages_[page] = deadline;
  groups_[group] = std::min(groups_[group], deadline);
}

void DeadlineIndex::correct(size_t page, Deadline earliest) {
  pages_[page] = earliest;
  const auto from_group = std::span(pages_).subspan(page / kGroupPages * kGroupPages);
  groups_[page / kGroupPages] = std::ranges::min(from_group.first(std::min(from_group.size(), kGroupPages)));
}

std::optional<size_t> DeadlineIndex::next_due(int64_t now_ms) {
  for (size_t looked = 0; looked < groups_.size(); ++looked, ++next_group_) {
    if (next_group_ >= groups_.size()) next_group_ = 0;
    if (groups_[next_group_] >= now_ms) continue;
    size_t page = next_group_ * kGroupPages;
    while (pages_[page] != groups_[next_group_]) ++page;
    ++next_group_;
    return page;
  }
  return std::nullopt;
}

Deadline DeadlineIndex::earliest() const { return groups_.empty() ? kNever : std::ranges::min(groups_); }

void DeadlineIndex::truncate(size_t page_count) {
  if (page_count >= pages_.size()) return;
  pages_.resize(page_count);
  groups_.resize((page_count + kGroupPages - 1) / kGroupPages);
  if (page_count > 0) correct(page_count - 1, pages_.back());
  if (pages_.size() * 4 <= pages_.capacity()) {
    pages_.shrink_to_fit();
    groups_.shrink_to_fit();
  }
}

}  // namespace sardine
