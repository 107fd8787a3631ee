// This file has the operations of Table that go page by page: scanning, sampling, recoding and freeing.
#include <algorithm>

#include "store/table/item_list.h"
#include "store/table/table.h"

namespace sardine {
namespace {

uint64_t reverse_bits(uint64_t bits) {
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  bits = (bits & 0x0F0F0F0F0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F0F0F0F0F);
  return __builtin_bswap64(bits);
}

uint64_t next_stretch(uint64_t cursor, uint64_t mask) { return reverse_bits(reverse_bits(cursor | ~mask) + 1); }

}  // namespace

void Table::visit_entry(const Entry& entry, Visitor visit) const {
  Scratch text;
  Item item{.key = storage_->codec.decode(entry.coded_key(), text)};
  const size_t shared_bytes = entry.shared_bytes_each();
  size_t rank = 0;
  const auto visit_cell = [&](Bytes cell) {
    item.value = read_cell(cell, item.deadline);
    item.stamp = entry.stamp(rank++);
    item.footprint = cell.size() + shared_bytes;
    visit(item);
  };
  if (!entry.is_run()) {
    visit_cell(entry.lone_cell());
    return;
  }
  const RunPlace place(item.key);
  std::array<char, RunPlace::kMaxKeyBytes> key;
  item.key = Bytes(key.data(), copy_bytes(key.data(), item.key));
  entry.for_each_cell([&](unsigned member, Bytes cell) {
    place.rewrite(key.data(), member);
    visit_cell(cell);
  });
}

void Table::visit_page(size_t index, Visitor visit) const {
  page(index).for_each([&](size_t, Bytes in_page) { visit_entry(Entry(in_page, arena()), visit); });
}

// The cursor counts through the hash's bits backwards. A page is then one stretch of that count, and splitting or
// merging pages only divides or joins stretches.
uint64_t Table::next_cursor(uint64_t cursor) const { return next_stretch(cursor, page_mask(cursor)); }

uint64_t Table::page_mask(uint64_t hash) const {
  const uint64_t top_bit = mask_ ^ mask_ >> 1;
  const bool is_split = ((hash & mask_) | top_bit) < pages_.size();
  return is_split ? mask_ : mask_ >> 1;
}

// Inside a page, keys are taken in the order of their tags, and then of their places in their runs. A cursor that has
// stopped there also says which stretch the page was, since it may be split or merged before the next call:
//
//   the next tag (8 bits) | the next member (5) | how many bits the stretch's mask has (6) | the stretch (32)
//
// It stays under 53 bits, since some clients keep it in a double.
uint64_t Table::scan_some(uint64_t cursor, size_t count, Visitor visit) const {
  constexpr size_t kTags = 256;
  constexpr size_t kMembers = std::bit_ceil(RunPlace::kRunSize);
  constexpr size_t kPositions = kTags * kMembers;
  constexpr uint64_t kMostPagesForOne = 64;
  size_t first = (cursor >> 38) % kPositions;
  uint64_t mask = (uint64_t{1} << std::min<uint64_t>((cursor >> 32) % 64, 32)) - 1;
  if (first == 0 || page_mask(cursor & mask) / kMostPagesForOne > mask) {
    first = 0;
    mask = page_mask(cursor);
  }
  const uint64_t stretch = cursor & mask;

  const auto for_each_entry = [&](size_t first_tag, size_t end_tag, auto visit_tagged) {
    uint64_t at = stretch;
    do {
      const Page visited = page(page_of(at));
      visited.for_each([&](size_t index, Bytes in_page) {
        const uint8_t tag = visited.tag(index);
        if (tag >= first_tag && tag < end_tag) visit_tagged(tag, Entry(in_page, arena()));
      });
      at = next_cursor(at);
    } while (at != 0 && (at & mask) == stretch);
  };
  std::array<uint32_t, kTags> keys_by_tag{};
  for_each_entry(first / kMembers, kTags,
                 [&](uint8_t tag, const Entry& entry) { keys_by_tag[tag] += static_cast<uint32_t>(entry.count()); });

  size_t end = first;
  for (size_t taken = 0; end < kPositions && (taken < count || keys_by_tag[end / kMembers] == 0);) {
    const size_t tag = end / kMembers;
    if (keys_by_tag[tag] == 0 || (end % kMembers == 0 && taken + keys_by_tag[tag] <= count)) {
      taken += keys_by_tag[tag];
      end = (tag + 1) * kMembers;
      continue;
    }
    std::array<uint32_t, kMembers> keys_by_member{};
    for_each_entry(tag, tag + 1, [&](uint8_t, const Entry& entry) {
      visit_entry(entry, [&](const Item& item) { ++keys_by_member[RunPlace(item.key).member()]; });
    });
    do {
      taken += keys_by_member[end++ % kMembers];
    } while (end % kMembers != 0 && (taken < count || keys_by_member[end % kMembers] == 0));
  }

  for_each_entry(first / kMembers, (end + kMembers - 1) / kMembers, [&](uint8_t tag, const Entry& entry) {
    const size_t start = tag * kMembers;
    if (start >= first && start + kMembers <= end) {
      visit_entry(entry, visit);
      return;
    }
    visit_entry(entry, [&](const Item& item) {
      const size_t position = start + RunPlace(item.key).member();
      if (position >= first && position < end) visit(item);
    });
  });
  if (end == kPositions) return next_stretch(stretch, mask);
  return end << 38 | static_cast<uint64_t>(std::bit_width(mask)) << 32 | stretch;
}

uint64_t Table::scan(uint64_t cursor, Visitor visit) const {
  visit_page(page_of(cursor), visit);
  return next_cursor(cursor);
}

void Table::for_each(Visitor visit) const {
  for (size_t index = 0; index < pages_.size(); ++index) visit_page(index, visit);
}

// Draws a page and a position, and tries again if the page has no key there. Only the keys of a page that has more keys
// than there are positions are less likely than others, and such pages are very few.
void Table::visit_random(Random& random, Visitor visit) const {
  assert(size_ > 0);
  const size_t positions = std::min(size_, 4 * size_ / pages_.size() + size_t{2} * RunPlace::kRunSize);
  for (bool done = false; !done;) {
    size_t skip = random.below(positions);
    page(random.below(pages_.size())).for_each([&](size_t, Bytes in_page) {
      if (done) return;
      const Entry entry(in_page, arena());
      done = skip < entry.count();
      if (!done) {
        skip -= entry.count();
        return;
      }
      visit_entry(entry, [&](const Item& item) {
        const bool is_chosen = skip == 0;
        --skip;  // This wraps around after the chosen item, so no later item is visited.
        if (is_chosen) visit(item);
      });
    });
  }
}

uint64_t Table::age_stamps(uint64_t cursor, const std::array<uint8_t, 256>& aged) {
  const BlockId page_id = pages_[page_of(cursor)];
  page(page_of(cursor)).for_each([&](size_t, Bytes in_page) {
    const Entry entry(in_page, arena());
    const BlockId holder = Entry::is_spilled(in_page) ? Entry::spill_block(in_page) : page_id;
    const auto start = static_cast<size_t>(entry.bytes().data() - arena().view(holder).data());
    for (size_t rank = 0; rank < entry.count() && entry.stamp_bytes() > 0; ++rank) {
      const uint8_t stamp = entry.stamp(rank);
      if (aged[stamp] != stamp) arena().edit(holder)[start + entry.stamp_offset(rank)] = static_cast<char>(aged[stamp]);
    }
  });
  return next_cursor(cursor);
}

// A page of spilled runs holds thousands of values, so it is taken a range of tags at a time. The cursor's top byte
// says where the range starts.
uint64_t Table::recode(uint64_t cursor, FunctionRef<bool(const Item&, Cell&)> improve) {
  constexpr int kTagShift = 56;
  constexpr size_t kTags = 256;
  const size_t first_tag = cursor >> kTagShift;
  cursor ^= first_tag << kTagShift;
  const Page visited = page(page_of(cursor));
  size_t spilled = 0;
  visited.for_each([&](size_t, Bytes in_page) { spilled += Entry::is_spilled(in_page) ? 1 : 0; });
  const size_t end_tag = first_tag + kTags / (1 + std::min<size_t>(spilled / 2, 63));

  ItemList improved;
  visited.for_each([&](size_t index, Bytes in_page) {
    if (visited.tag(index) < first_tag || visited.tag(index) >= end_tag) return;
    visit_entry(Entry(in_page, arena()), [&](const Item& item) {
      if (Cell better; improve(item, better)) improved.add({item.key, better.view(), item.deadline});
    });
  });
  const uint64_t next = end_tag < kTags ? cursor | end_tag << kTagShift : next_cursor(cursor);
  // A step that was cut short is repeated, and the keys wait for its last repeat.
  if (first_tag == 0 && !storage_->codec.recoding_budget().was_cut_short()) recode_keys(page_of(cursor));
  improved.for_each([&](const Item& item) {
    const HashedKey key = storage_->hash(item.key);
    put(key, find(key), item.value, item.deadline);
  });
  return next;
}

void Table::recode_keys(size_t page_index) {
  ItemList improved;
  page(page_index).for_each([&](size_t, Bytes in_page) {
    const Bytes coded = Entry(in_page, arena()).coded_key();
    Scratch better;
    if (!storage_->codec.recode_key(coded, better)) return;
    Scratch text;
    improved.add({.key = storage_->codec.decode(coded, text), .value = better.view()});
  });
  improved.for_each([&](const Item& item) {
    const HashedKey key = storage_->hash(item.key);
    const Lookup at = find(key);
    Scratch head;
    Entry::append_key(head, item.value, at.entry_.flags());
    copy_bytes(splice_entry(at, 0, at.entry_.key_end(), head.size()), head.view());
    rebalance(key);
  });
}

bool Table::free_some(FunctionRef<void(Bytes value)> free_value) {
  // Freeing a value may mean decoding it, which takes many times longer for each byte than freeing a block.
  constexpr size_t kWorkPerCellByte = 4;
  if (pages_.empty()) return false;
  const Page last = page(pages_.size() - 1);
  const uint64_t work_at_start = arena().freeing_work();
  size_t cell_work = 0;
  size_t seen = 0;
  last.for_each([&](size_t, Bytes in_page) {
    Entry(in_page, arena()).for_each_cell([&](unsigned, Bytes cell) {
      const size_t position = seen++;
      if (position != freed_values_ || arena().freeing_work() - work_at_start + cell_work > Disposal::kStepWork) return;
      Deadline deadline = kNoDeadline;
      free_value(read_cell(cell, deadline));
      cell_work += kWorkPerCellByte * cell.size();
      ++freed_values_;
    });
  });
  arena().add_freeing_work(cell_work);
  if (freed_values_ < seen) return true;

  freed_values_ = 0;
  last.for_each([&](size_t, Bytes in_page) {
    storage_->codec.release_key(Entry(in_page, arena()).coded_key());
    if (Entry::is_spilled(in_page)) arena().free(Entry::spill_block(in_page));
  });
  arena().free(pages_[pages_.size() - 1]);
  ++storage_->freed_pages;
  pages_.pop_back();
  deadlines_.truncate(pages_.size());
  return !pages_.empty();
}

// Pages are alike, so a sample of them gives a good estimate of the whole.
size_t Table::memory_bytes(Sizing sizing) const {
  const size_t sampled = std::min<size_t>(pages_.size(), sizing == Sizing::kExact ? SIZE_MAX : 256);
  size_t bytes = 0;
  for (size_t i = 0; i < sampled; ++i) {
    const size_t index = i * pages_.size() / sampled;
    bytes += arena().footprint(pages_[index]);
    page(index).for_each([&](size_t, Bytes in_page) {
      if (Entry::is_spilled(in_page)) bytes += arena().footprint(Entry::spill_block(in_page));
    });
  }
  return directory_bytes() + bytes * pages_.size() / sampled;
}

}  // namespace sardine
