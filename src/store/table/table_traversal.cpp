// This file has the operations of Table that go page by page: scanning, sampling and freeing.
#include <algorithm>

#include "store/table/entry_keys.h"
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

// Returns the place that a lone key has in its run.
unsigned lone_member(const Entry& lone) {
  Scratch text;
  return RunPlace(lone.key(text)).member();
}

// Returns how many of the entry's keys come before this place in their run.
size_t keys_before(const Entry& entry, size_t member) {
  if (member >= RunPlace::kMaxMembers) return entry.count();
  if (entry.is_run()) return entry.members().find(static_cast<unsigned>(member)).rank;
  return lone_member(entry) < member ? 1 : 0;
}

}  // namespace

// The shared bytes are handed out as whole bytes, so that the footprints add up to the entry's size.
void Table::visit_entry(const Entry& entry, Visitor visit) const {
  EntryKeys keys(entry);
  const size_t count = entry.count();
  const size_t shared_bytes = entry.shared_bytes();
  const size_t share = entry.is_run() ? shared_bytes / count : shared_bytes;
  const size_t left_over = shared_bytes - share * count;
  size_t rank = 0;
  entry.for_each([&](const TimedCell& timed, size_t whole_bytes) {
    visit({.key = keys.at(rank),
           .value = timed.cell,
           .deadline = timed.deadline,
           .stamp = entry.stamp(rank),
           .footprint = whole_bytes + share + (rank < left_over ? 1 : 0),
           .follows_neighbour = rank > 0});
    ++rank;
  });
}

void Table::visit_ranks(const Entry& entry, size_t first, size_t end, Visitor visit) const {
  if (first == end) return;
  EntryKeys keys(entry);
  for (size_t rank = first; rank < end; ++rank) {
    Cell space;
    const TimedCell timed = entry.at(rank, space);
    visit({.key = keys.at(rank), .value = timed.cell, .deadline = timed.deadline, .stamp = entry.stamp(rank)});
  }
}

void Table::visit_page(size_t index, Visitor visit) const {
  page(index).for_each([&](size_t, Bytes in_page) { visit_entry(entry(in_page), visit); });
}

// The cursor counts through the hash's bits backwards. A page is then one stretch of that count, and splitting or
// merging pages only divides or joins stretches.
uint64_t Table::next_cursor(uint64_t cursor) const { return next_stretch(cursor, page_mask(cursor)); }

uint64_t Table::page_mask(uint64_t hash) const {
  const uint64_t top_bit = mask_ ^ mask_ >> 1;
  const bool is_split = ((hash & mask_) | top_bit) < pages_.size();
  return is_split ? mask_ : mask_ >> 1;
}

// Inside a page, keys are taken in the order of their runs' tags, and then of their places in their runs. A cursor that
// has stopped there also says which stretch the page was, since it may be split or merged before the next call:
//
//   the next tag (8 bits) | the next member (8) | how many bits the stretch's mask has (5) | the stretch (31)
//
// It stays under 53 bits, since some clients keep it in a double.
uint64_t Table::scan_some(uint64_t cursor, size_t count, Visitor visit) const {
  constexpr size_t kTags = 256;
  constexpr size_t kMembers = RunPlace::kMaxMembers;
  constexpr size_t kPositions = kTags * kMembers;
  constexpr int kMaskSizeShift = 31;
  constexpr int kPositionShift = 36;
  constexpr uint64_t kMostPagesForOne = 64;
  size_t first = (cursor >> kPositionShift) % kPositions;
  uint64_t mask = (uint64_t{1} << (cursor >> kMaskSizeShift) % 32) - 1;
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
        const uint8_t tag = visited.may_have_parts() ? entry(in_page).run_tag(visited.tag(index)) : visited.tag(index);
        if (tag >= first_tag && tag < end_tag) visit_tagged(tag, entry(in_page));
      });
      at = next_cursor(at);
    } while (at != 0 && (at & mask) == stretch);
  };
  std::array<uint32_t, kTags> keys_by_tag{};
  for_each_entry(first / kMembers, kTags,
                 [&](uint8_t tag, const Entry& tagged) { keys_by_tag[tag] += static_cast<uint32_t>(tagged.count()); });

  size_t end = first;
  for (size_t taken = 0; end < kPositions && (taken < count || keys_by_tag[end / kMembers] == 0);) {
    const size_t tag = end / kMembers;
    if (keys_by_tag[tag] == 0 || (end % kMembers == 0 && taken + keys_by_tag[tag] <= count)) {
      taken += keys_by_tag[tag];
      end = (tag + 1) * kMembers;
      continue;
    }
    std::array<uint32_t, kMembers> keys_by_member{};
    for_each_entry(tag, tag + 1, [&](uint8_t, const Entry& tagged) {
      if (tagged.is_run()) {
        tagged.members().bits().for_each([&](unsigned member) { ++keys_by_member[member]; });
      } else {
        ++keys_by_member[lone_member(tagged)];
      }
    });
    do {
      taken += keys_by_member[end++ % kMembers];
    } while (end % kMembers != 0 && (taken < count || keys_by_member[end % kMembers] == 0));
  }

  for_each_entry(first / kMembers, (end + kMembers - 1) / kMembers, [&](uint8_t tag, const Entry& tagged) {
    const size_t start = tag * kMembers;
    if (start >= first && start + kMembers <= end) {
      visit_entry(tagged, visit);
    } else {
      visit_ranks(tagged, keys_before(tagged, std::max(first, start) - start), keys_before(tagged, end - start), visit);
    }
  });
  if (end == kPositions) return next_stretch(stretch, mask);
  return end << kPositionShift | static_cast<uint64_t>(std::bit_width(mask)) << kMaskSizeShift | stretch;
}

uint64_t Table::scan(uint64_t cursor, Visitor visit) const {
  visit_page(page_of(cursor), visit);
  return next_cursor(cursor);
}

void Table::for_each(Visitor visit) const {
  for (size_t index = 0; index < pages_.size(); ++index) visit_page(index, visit);
}

void Table::visit_random(Random& random, Visitor visit) const {
  constexpr size_t kMaxDrawsOfEntries = 12;
  assert(size_ > 0);
  if (largest_run_ * entry_count_ <= kMaxDrawsOfEntries * size_) {
    draw_by_entry(random, visit);
  } else {
    draw_by_page(random, visit);
  }
}

// Draws a page, a slot and a rank, and tries again if there is no such key. A try reads only one entry, but many fail
// if most entries are far smaller than the largest. The parts of a run share a page, so pages vary widely in their
// slots.
void Table::draw_by_entry(Random& random, Visitor visit) const {
  constexpr size_t kSpareSlots = 32;
  const size_t slots = std::min(entry_count_, 3 * entry_count_ / pages_.size() + kSpareSlots);
  while (true) {
    const Page drawn_page = page(random.below(pages_.size()));
    const size_t index = random.below(slots);
    if (index >= drawn_page.count()) continue;
    const Entry drawn = entry(drawn_page.entry(index));
    if (const size_t rank = random.below(largest_run_); rank < drawn.count()) {
      return visit_ranks(drawn, rank, rank + 1, visit);
    }
  }
}

// Draws a page and a position, and tries again if the page has no key there. Only the keys of a page that has more keys
// than there are positions are less likely than others, and such pages are very few.
void Table::draw_by_page(Random& random, Visitor visit) const {
  constexpr size_t kLeastRun = 16;
  const size_t positions = std::min(size_, 3 * size_ / pages_.size() + 3 * std::max(largest_run_, kLeastRun));
  for (bool done = false; !done;) {
    size_t skip = random.below(positions);
    page(random.below(pages_.size())).for_each([&](size_t, Bytes in_page) {
      if (done) return;
      const Entry drawn = entry(in_page);
      done = skip < drawn.count();
      if (done) {
        visit_ranks(drawn, skip, skip + 1, visit);
      } else {
        skip -= drawn.count();
      }
    });
  }
}

uint64_t Table::age_stamps(uint64_t cursor, const std::array<uint8_t, 256>& aged) {
  const BlockId page_id = pages_[page_of(cursor)];
  page(page_of(cursor)).for_each([&](size_t, Bytes in_page) {
    const BlockId holder = Entry::is_spilled(in_page) ? Entry::spill_block(in_page) : page_id;
    const Bytes stamps = entry(in_page).stamps();
    const auto start = static_cast<size_t>(stamps.data() - arena().view(holder).data());
    for (size_t rank = 0; rank < stamps.size(); ++rank) {
      const uint8_t stamp = byte_at(stamps, rank);
      if (aged[stamp] != stamp) arena().edit(holder)[start + rank] = static_cast<char>(aged[stamp]);
    }
  });
  return next_cursor(cursor);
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
    const Entry freed = entry(in_page);
    if (seen + freed.count() <= freed_values_) {
      seen += freed.count();
      return;
    }
    freed.for_each([&](const TimedCell& timed, size_t) {
      const size_t position = seen++;
      if (position == freed_values_ && arena().freeing_work() - work_at_start + cell_work <= Disposal::kStepWork) {
        free_value(timed.cell);
        cell_work += kWorkPerCellByte * timed.cell.size();
        ++freed_values_;
      }
    });
  });
  arena().add_freeing_work(cell_work);
  if (freed_values_ < seen) return true;

  freed_values_ = 0;
  last.for_each([&](size_t, Bytes in_page) {
    release_key(entry(in_page));
    if (Entry::is_spilled(in_page)) arena().free(Entry::spill_block(in_page));
  });
  arena().free(pages_[pages_.size() - 1]);
  rearrange();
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
