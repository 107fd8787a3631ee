#pragma once

#include "store/table/table.h"

namespace sardine {

// Brings what a lookup will read into the cache. Each step needs what the one before it fetched, so other work should
// run between steps. The table may change meanwhile, because no pointer is kept from one step to the next.
class Prefetch {
 public:
  static constexpr size_t kSteps = 6;

  // A write moves the bytes around the ones that it changes, so those are fetched too.
  enum class Purpose : uint8_t { kRead, kWrite };

  Prefetch() = default;
  explicit Prefetch(Purpose purpose) : purpose_(purpose) {}

  // Does one step. Call it for each Step from 0 to kSteps - 1 in order, with the same table and key. The steps fetch
  // the page's BlockId, its word of the arena's index, its slots and the entry. If the entry is spilled to a block of
  // its own, the last two steps fetch that block and the cell in it.
  template <size_t Step>
  void step(const Table& table, const HashedKey& key) {
    if (Step > 3 && !spilled_) return;
    const Arena& arena = table.arena();
    if constexpr (Step == 0) {
      table.pages_.prefetch(table.page_of(key.hash));
      return;
    }
    if (Step == 1 || freed_pages_ != table.storage().freed_pages) {
      page_ = table.pages_[table.page_of(key.hash)];
      freed_pages_ = table.storage().freed_pages;
    }
    const BlockId page = page_;
    if constexpr (Step == 1) {
      arena.prefetch_index(page);
    } else if constexpr (Step == 2) {
      fetch(arena.view(page), purpose_ == Purpose::kWrite ? kWriteBytes : Page::slot_offset(Page::kSlotsAtOnce));
    } else if constexpr (Step == 3) {
      const Page searched(arena.view(page));
      const auto fetch_entry = [&](size_t index, Bytes in_page) {
        index_ = static_cast<uint16_t>(index);
        step_in_entry<Step>(table, in_page, key.place.member());
        return true;
      };
      const bool is_in_part =
          searched.may_have_parts() && searched.find(Entry::part_tag(key.tag(), key.place.member()), fetch_entry);
      if (!is_in_part) searched.find(key.tag(), fetch_entry);
    } else if constexpr (Step > 3) {
      // If the page has changed, this fetches for another entry, which does no harm.
      const Page found_in(arena.view(page));
      if (index_ < found_in.count()) step_in_entry<Step>(table, found_in.entry(index_), key.place.member());
    }
  }

 private:
  static constexpr size_t kLineBytes = 64;
  // This much of a run has its key, its members and, in a part, the sizes of its cells.
  static constexpr size_t kRunFrontBytes = 2 * kLineBytes;
  static constexpr size_t kWriteBytes = 12 * kLineBytes;

  // Starts loading the first `limit` bytes, or all of them if there are fewer.
  static void fetch(Bytes bytes, size_t limit) {
    const size_t size = std::min(bytes.size(), limit);
    for (size_t offset = 0; offset < size; offset += kLineBytes) prefetch_line(bytes.data() + offset);
    prefetch_line(bytes.data() + size - 1);
  }

  // Does step 3, 4 or 5, on the first entry whose tag matches the key's.
  template <size_t Step>
  void step_in_entry(const Table& table, Bytes in_page, unsigned member) {
    if constexpr (Step == 3) {
      fetch(in_page, Page::kMaxEntryBytes);
      spilled_ = in_page.size() == Entry::kSpilledBytes || in_page.size() == Entry::kSpilledBytes + Entry::kTimeBytes;
    } else if constexpr (Step == 4) {
      spilled_ = Entry::is_spilled(in_page);
      if (spilled_) fetch(table.arena().view(Entry::spill_block(in_page)), kRunFrontBytes);
    } else if (const Entry entry = table.entry(in_page); entry.is_run()) {
      const MemberSet::Place place = entry.members().find(member);
      const Bytes holding = entry.cells().bytes_holding(std::min(place.rank, entry.count() - 1));
      fetch({holding.data(), entry.bytes().end()}, purpose_ == Purpose::kWrite ? kWriteBytes : holding.size());
    }
  }

  Purpose purpose_ = Purpose::kRead;
  // This is true if the entry may be spilled. Step 3 guesses from its size, and step 4 checks.
  bool spilled_ = false;
  uint16_t index_ = 0;  // The entry's, in its page.
  BlockId page_ = BlockId::kNone;
  // This is what Storage::freed_pages was when `page_` was read. If that has changed, `page_` is read again.
  uint64_t freed_pages_ = 0;
};

}  // namespace sardine
