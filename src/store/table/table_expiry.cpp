// This file has what Table does with deadlines, apart from storing them.
#include <algorithm>

#include "store/table/entry_keys.h"
#include "store/table/item_list.h"
#include "store/table/table.h"

namespace sardine {
namespace {

// A spilled entry's time is in milliseconds since the storage's start. One that is earlier is stored as 0.
constexpr int64_t kMaxSpilledTime = (int64_t{1} << 8 * Entry::kTimeBytes) - 1;
// Erasing a key takes about as long as freeing this much of a value.
constexpr size_t kBytesPerExpiredKey = 16;

}  // namespace

Deadline Table::read_spilled_time(Bytes in_page) const {
  if (in_page.size() == Entry::kSpilledBytes) return DeadlineIndex::kNever;
  const auto time = static_cast<int64_t>(read_trimmed(in_page.substr(Entry::kSpilledBytes)));
  return time == 0 ? 0 : storage_->options.start_ms + time;
}

void Table::write_spilled_time(char* spilled, Deadline earliest) const {
  const int64_t start_ms = storage_->options.start_ms;
  const int64_t time = std::clamp(earliest, start_ms, start_ms + kMaxSpilledTime) - start_ms;
  std::memcpy(spilled + Entry::kSpilledBytes, &time, Entry::kTimeBytes);
}

// An entry that has just spilled is given its page's time, until expiry first reads it.
size_t Table::spilled_size(size_t page_index) const {
  return Entry::kSpilledBytes + (deadlines_.of(page_index) == DeadlineIndex::kNever ? 0 : Entry::kTimeBytes);
}

void Table::write_spilled(char* to, BlockId block, size_t page_index) const {
  *to = 0;
  store(to + 1, block);
  if (spilled_size(page_index) > Entry::kSpilledBytes) write_spilled_time(to, deadlines_.of(page_index));
}

// The entry has changed since the lookup, but is still at the same index of its page.
void Table::lower_spilled_time(const Lookup& at, Deadline deadline) {
  const BlockId page_id = at.page_id_;
  const Bytes old_page = arena().view(page_id);
  const Bytes in_page = Page(old_page).entry(at.index_);
  if (!Entry::is_spilled(in_page) || read_spilled_time(in_page) <= deadline) return;

  const auto start = static_cast<size_t>(in_page.data() - old_page.data());
  const size_t added = Entry::kSpilledBytes + Entry::kTimeBytes - in_page.size();
  char* bytes = arena().splice(page_id, start + in_page.size(), 0, added);
  bytes[Page::slot_offset(at.index_) + 1] = Entry::kSpilledBytes + Entry::kTimeBytes;
  entry_load_ += added;
  write_spilled_time(bytes + start, deadline);
}

bool Table::correct_page_time(size_t index) {
  Deadline earliest = DeadlineIndex::kNever;
  page(index).for_each([&](size_t, Bytes in_page) {
    entry(in_page).for_each_deadline([&](size_t, Deadline deadline) { earliest = std::min(earliest, deadline); });
  });
  const bool was_right = earliest == deadlines_.of(index);
  deadlines_.correct(index, earliest);
  return was_right;
}

// A page keeps its early time after its early keys have gone, so a page that is drawn for its time is checked first.
std::optional<size_t> Table::draw_page_with_deadlines(Random& random, Prefer prefer) {
  constexpr int kRandomDraws = 16;
  constexpr int kEarlyDraws = 4;
  std::optional<size_t> index;
  for (int draw = 0; prefer == Prefer::kAny && draw < kRandomDraws && !index; ++draw) {
    if (const size_t drawn = random.below(pages_.size()); deadlines_.of(drawn) != DeadlineIndex::kNever) index = drawn;
  }
  if (index) {
    correct_page_time(*index);
  } else {
    for (int draw = 0; draw < kEarlyDraws; ++draw) {
      index = deadlines_.draw_early_page(random);
      if (!index || correct_page_time(*index)) break;
    }
  }
  return index;
}

// Only the expired keys are decoded, and only the spilled entries that are due are read.
bool Table::expire_some(int64_t now_ms, Visitor before_erasing, size_t max_bytes) {
  const auto due = deadlines_.next_due(now_ms);
  if (!due) return false;

  ItemList expired;
  size_t expired_bytes = 0;
  // Returns the earliest deadline of the entry's keys that stay.
  const auto gather_expired = [&](const Entry& due_entry) {
    Deadline earliest = DeadlineIndex::kNever;
    if (due_entry.is_run()) {
      const Deadline bound = due_entry.cells().earliest_deadline_bound();
      if (!has_expired(bound, now_ms)) return bound == kNoDeadline ? earliest : bound;
    }
    std::optional<EntryKeys> keys;
    due_entry.for_each_deadline([&](size_t rank, Deadline deadline) {
      if (!has_expired(deadline, now_ms) || expired_bytes >= max_bytes) {
        earliest = std::min(earliest, deadline);
        return;
      }
      if (!keys) keys.emplace(due_entry);
      Cell space;
      const Bytes value = due_entry.at(rank, space).cell;
      expired.add({keys->at(rank), value, deadline});
      expired_bytes += kBytesPerExpiredKey + storage_->payload(value).size();
    });
    return earliest;
  };

  const BlockId page_id = pages_[*due];
  const Bytes bytes = arena().view(page_id);
  Deadline earliest_in_page = DeadlineIndex::kNever;
  Page(bytes).for_each([&](size_t, Bytes in_page) {
    const bool is_spilled = Entry::is_spilled(in_page);
    Deadline earliest = is_spilled ? read_spilled_time(in_page) : 0;
    if (earliest < now_ms && expired_bytes < max_bytes) {
      earliest = gather_expired(entry(in_page));
      if (is_spilled) write_spilled_time(arena().edit(page_id) + (in_page.data() - bytes.data()), earliest);
    } else if (earliest < now_ms) {
      // The entry has not been read, so the page stays due.
      earliest = std::max(earliest, deadlines_.of(*due));
    }
    earliest_in_page = std::min(earliest_in_page, earliest);
  });
  deadlines_.correct(*due, earliest_in_page);

  expired.for_each([&](const Item& item) {
    before_erasing(item);
    const HashedKey key = storage_->hash(item.key);
    erase(key, find(key));
  });
  return true;
}

Table::ExpiredCount Table::count_expired(int64_t now_ms) const {
  ExpiredCount expired = {.good_until = DeadlineIndex::kNever};
  const auto count_key = [&](size_t, Deadline deadline) {
    if (has_expired(deadline, now_ms)) {
      ++expired.count;
    } else {
      expired.good_until = std::min(expired.good_until, deadline);
    }
  };
  for (size_t index = 0; index < pages_.size(); ++index) {
    if (const Deadline earliest = deadlines_.of(index); earliest >= now_ms) {
      expired.good_until = std::min(expired.good_until, earliest);
    } else {
      page(index).for_each([&](size_t, Bytes in_page) { entry(in_page).for_each_deadline(count_key); });
    }
  }
  return expired;
}

}  // namespace sardine
