#include "keyspace/slots/slot_names.h"

#include <algorithm>

namespace sardine {
namespace {

// If the names are longer than this, the farthest slots are dropped again during the walk.
constexpr size_t kUsualNameBytes = 16;
constexpr size_t kListBytes = 160;

}  // namespace

SlotNames::List& SlotNames::open(Slot slot, std::span<const size_t> counts, size_t budget_bytes) {
  ++uses_;
  budget_bytes_ = budget_bytes;
  if (slot != last_opened_) is_descending_ = slot < last_opened_;
  last_opened_ = slot;
  if (!listed_.contains(slot)) {
    start_list(slot);
    size_t expected_bytes = counts[slot] * kUsualNameBytes;
    for (size_t distance = 1; distance < kSlots; ++distance) {
      const auto next = static_cast<Slot>((is_descending_ ? slot - distance : slot + distance) % kSlots);
      if (counts[next] == 0 || listed_.contains(next)) continue;
      expected_bytes += kListBytes + counts[next] * kUsualNameBytes;
      if (expected_bytes > budget_bytes) break;
      start_list(next);
    }
  }
  List& list = lists_.at(slot);
  list.last_use = uses_;
  return list;
}

void SlotNames::start_list(Slot slot) {
  List& list = lists_[slot];
  list.id = ++last_list_id_;
  list.first_page = walked_pages_;
  list.last_use = uses_;
  listed_.add(slot);
  bytes_ += kListBytes;
}

void SlotNames::append(List& list, Bytes key) {
  const size_t size_before = list.bytes.size();
  list.bytes.append_sized(key);
  bytes_ += list.bytes.size() - size_before;
}

// The walk goes round and round, and a list that has seen one whole round needs no more. If the table has changed so
// that this count is wrong, the list gets the rest once it is the wanted one.
void SlotNames::walk_page(const Table& table, Slot wanted) {
  cursor_ = table.scan(cursor_, [&](const Table::Item& item) {
    const Slot slot = slot_of(item.key);
    if (!listed_.contains(slot)) return;
    List& list = lists_.at(slot);
    if (slot == wanted || walked_pages_ - list.first_page < table.page_count()) append(list, item.key);
  });
  ++walked_pages_;
  shed();
}

void SlotNames::trim(List& list) {
  const size_t gone = list.front - list.dropped_bytes;
  if (2 * gone < list.bytes.size()) return;
  list.bytes.splice(0, gone, {});
  list.dropped_bytes = list.front;
  bytes_ -= gone;
}

// Keys that come and go would otherwise make a list grow without bound.
void SlotNames::add_new_key(Slot slot, Bytes key) {
  if (bytes_ > 2 * budget_bytes_) return forget(slot);
  append(lists_.at(slot), key);
}

void SlotNames::shed() {
  if (bytes_ <= budget_bytes_ || lists_.size() == 1) return;
  std::vector<std::tuple<uint64_t, uint64_t, Slot>> by_worth;
  for (const auto& [slot, list] : lists_) {
    if (slot != last_opened_) by_worth.emplace_back(list.last_use, UINT64_MAX - list.id, slot);
  }
  std::ranges::sort(by_worth);
  for (const auto& [last_use, nearness, slot] : by_worth) {
    if (bytes_ <= budget_bytes_ - budget_bytes_ / 8) break;
    forget(slot);
  }
}

void SlotNames::forget(Slot slot) {
  if (!listed_.contains(slot)) return;
  bytes_ -= kListBytes + lists_.at(slot).bytes.size();
  lists_.erase(slot);
  listed_.remove(slot);
}

void SlotNames::forget_if_unused() {
  if (uses_ == uses_at_last_check_) listed_.for_each([&](Slot slot) { forget(slot); });
  uses_at_last_check_ = uses_;
}

}  // namespace sardine
