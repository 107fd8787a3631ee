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

  // Returns false if the data is so little that it stays in the processor's caches anyway.
  static bool is_worthwhile(const Storage& storage) { return storage.arena.used_bytes() > size_t{256} * 1024; }

  Prefetch() = default;
  explicit Prefetch(Purpose purpose) : purpose_(purpose) {}

  // Does one step. Call it for each Step from 0 to kSteps - 1 in order, with the same table and key. The steps fetch
  // the page's BlockId, its word of the arena's index, its slots and the entry. If the entry is spilled to a block of
  // its own, the last two steps fetch that block and the cell in it.
  template <size_t Step>
  [[gnu::flatten]] void step(const Table& table, HashedKey& key) {
    if (Step > 3 && !spilled_) return;
    const Arena& arena = table.arena();
    if constexpr (Step == 0) {
      table.pages_.prefetch(table.page_of(key.hash));
      return;
    }
    if (key.page.arrangement != table.arrangement_) {
      const size_t index = table.page_of(key.hash);
      key.page = {table.arrangement_, static_cast<uint32_t>(index), table.pages_[index]};
    }
    const BlockId page = key.page.block;
    if constexpr (Step == 1) {
      arena.prefetch_index(page);
    } else if constexpr (Step == 2) {
      fetch(arena.view(page), purpose_ == Purpose::kWrite ? kWriteBytes : Page::slot_offset(Page::kSlotsAtOnce));
    } else if constexpr (Step == 3) {
      const Page searched(arena.view(page));
      const auto fetch_entry = [&](uint8_t tag) {
        Page::Matches match(searched, tag);
        if (!match.next()) return false;
        index_ = static_cast<uint16_t>(match.index());
        step_in_entry<Step>(table, searched.entry(match.index()), key.place.member());
        while (match.next()) prefetch_lines(searched.entry(match.index()));
        return true;
      };
      if (!searched.may_have_parts() || !fetch_entry(Entry::part_tag(key.tag(), key.place.member())))
        fetch_entry(key.tag());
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
  // A block of up to this size is quicker to fetch whole than to look into.
  static constexpr size_t kSmallBlockBytes = 8 * kLineBytes;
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
      if (!spilled_) return;
      const Bytes block = table.arena().view(Entry::spill_block(in_page));
      spilled_ = block.size() > kSmallBlockBytes;
      fetch(block, spilled_ ? kRunFrontBytes : kSmallBlockBytes);
    } else if (const Entry entry = table.entry(in_page); entry.is_run()) {
      const MemberSet::Place place = entry.members().find(member);
      const CellArray cells = entry.cells();
      prefetch_line(cells.fields_of(place.rank));
      const Bytes cell = cells.general_cell(std::min(place.rank, entry.count() - 1));
      if (!cell.empty())
        fetch({cell.data(), entry.bytes().end()}, purpose_ == Purpose::kWrite ? kWriteBytes : cell.size());
    }
  }

  Purpose purpose_ = Purpose::kRead;
  // This is true if the entry may be spilled. Step 3 guesses from its size. Step 4 checks, and clears it if it
  // has fetched the whole block.
  bool spilled_ = false;
  uint16_t index_ = 0;  // The entry's, in its page.
};

}  // namespace sardine
