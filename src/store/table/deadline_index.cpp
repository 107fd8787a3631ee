#include "store/table/deadline_index.h"

#include <algorithm>

namespace sardine {

void DeadlineIndex::note(size_t page, Deadline deadline) {
  const Urgency urgency = to_urgency(deadline);
  for (size_t level = 0, index = page; level < kLevels && urgency > levels_[level][index]; ++level) {
    levels_[level].set(index, urgency);
    index /= kFanout;
  }
  most_urgent_ = std::max(most_urgent_, urgency);
}

void DeadlineIndex::correct(size_t page, Deadline earliest) {
  Urgency urgency = to_urgency(earliest);
  for (size_t level = 0, index = page; level < kLevels; ++level) {
    Level& items = levels_[level];
    if (items[index] == urgency) return;
    items.set(index, urgency);
    const bool is_top = level + 1 == kLevels;
    const size_t first = is_top ? 0 : index / kFanout * kFanout;
    urgency = items[most_urgent_in(level, first, is_top ? items.size() : first + kFanout)];
    index /= kFanout;
  }
  most_urgent_ = urgency;
}

size_t DeadlineIndex::most_urgent_in(size_t level, size_t first, size_t end) const {
  const Level& items = levels_[level];
  size_t best = first;
  Urgency most = 0;
  for (size_t index = first; index < std::min(end, items.size()); ++index) {
    const Urgency urgency = items[index];
    if (urgency <= most) continue;
    best = index;
    most = urgency;
  }
  return best;
}

size_t DeadlineIndex::most_urgent_page_under(size_t level, size_t index) const {
  while (level > 0) {
    --level;
    index = most_urgent_in(level, index * kFanout, (index + 1) * kFanout);
  }
  return index;
}

std::optional<size_t> DeadlineIndex::next_due(int64_t now_ms) const {
  if (earliest() >= now_ms) return std::nullopt;
  return most_urgent_page_under(kLevels - 1, most_urgent_in(kLevels - 1, 0, SIZE_MAX));
}

std::optional<size_t> DeadlineIndex::draw_early_page(Random& random) const {
  if (most_urgent_ == 0) return std::nullopt;
  // The last group may be small, and would soon run out of early keys if it were drawn as often as the others.
  const size_t group = random.below(levels_[0].size()) / kFanout;
  return levels_[1][group] > 0 ? most_urgent_page_under(1, group) : next_due(kNever);
}

void DeadlineIndex::truncate(size_t page_count) {
  if (page_count == 0) most_urgent_ = 0;
  for (size_t page = page_count; page_count > 0 && page < levels_[0].size(); ++page) correct(page, kNever);
  size_t count = page_count;
  for (Level& level : levels_) {
    level.truncate(count);
    count = (count + kFanout - 1) / kFanout;
  }
}

size_t DeadlineIndex::memory_bytes() const {
  size_t bytes = 0;
  for (const Level& level : levels_) bytes += level.memory_bytes();
  return bytes;
}

}  // namespace sardine
