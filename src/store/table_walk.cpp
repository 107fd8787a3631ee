// The operations of Table that go page by page: scanning, sampling, expiry, recoding and freeing.
#include <algorithm>

#include "store/table.h"

namespace sardine {
namespace {

uint64_t reverse_bits(uint64_t bits) {
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  bits = (bits & 0x0F0F0F0F0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F0F0F0F0F);
  return __builtin_bswap64(bits);
}

// Copies of items, to act on once the walk that found them is over and the table may change.
class ItemList {
 public:
  void add(const Table::Item& item) {
    bytes_.append_sized(item.key);
    bytes_.append_sized(item.value);
    bytes_.append_fixed(item.deadline);
  }

  void for_each(Table::Visitor visit) const {
    for (ByteReader reader(bytes_.view()); !reader.done();) {
      visit({reader.sized(), reader.sized(), reader.fixed<Deadline>()});
    }
  }

 private:
  Scratch bytes_;
};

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
  ByteReader sizes(entry.bytes().substr(entry.size_offset(0)));
  ByteReader cells(entry.bytes().substr(entry.cell_offset(0)));
  for (uint32_t members = entry.members(); members != 0; members &= members - 1) {
    place.rewrite(key.data(), static_cast<unsigned>(std::countr_zero(members)));
    visit_cell(cells.take(sizes.byte()));
  }
}

void Table::visit_page(size_t index, Visitor visit) const {
  page(index).for_each([&](size_t, Bytes in_page) { visit_entry(Entry(in_page, arena()), visit); });
}

// The cursor counts through the hash's bits backwards. A page is then one stretch of that count, and splitting or
// merging pages only divides or joins stretches.
uint64_t Table::next_cursor(uint64_t cursor) const {
  const uint64_t top_bit = mask_ ^ mask_ >> 1;
  const bool is_split = ((cursor & mask_) | top_bit) < pages_.size();
  const uint64_t page_mask = is_split ? mask_ : mask_ >> 1;
  return reverse_bits(reverse_bits(cursor | ~page_mask) + 1);
}

uint64_t Table::scan(uint64_t cursor, Visitor visit) const {
  visit_page(page_of(cursor), visit);
  return next_cursor(cursor);
}

void Table::for_each(Visitor visit) const {
  for (size_t index = 0; index < pages_.size(); ++index) visit_page(index, visit);
}

// Draws a page, then a position that the page may not have. Only pages fuller than the range of positions are
// slighted, and those are very few.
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
        if (skip-- == 0) visit(item);
      });
    });
  }
}

bool Table::visit_page_with_deadlines(Random* random, Visitor visit) {
  constexpr int kDraws = 16;
  std::optional<size_t> index;
  for (int draw = 0; random != nullptr && draw < kDraws && !index; ++draw) {
    if (const size_t drawn = random->below(pages_.size()); deadlines_.of(drawn) != DeadlineIndex::kNever) index = drawn;
  }
  if (!index) index = deadlines_.next_due(DeadlineIndex::kNever);
  if (!index) return false;
  Deadline earliest = DeadlineIndex::kNever;
  visit_page(*index, [&](const Item& item) {
    if (item.deadline != kNoDeadline) earliest = std::min(earliest, item.deadline);
    visit(item);
  });
  deadlines_.correct(*index, earliest);
  return true;
}

bool Table::expire_some(int64_t now_ms, Visitor before_erasing) {
  const auto due = deadlines_.next_due(now_ms);
  if (!due) return false;
  ItemList dead;
  Deadline earliest = DeadlineIndex::kNever;
  visit_page(*due, [&](const Item& item) {
    if (is_dead(item.deadline, now_ms)) {
      dead.add(item);
    } else if (item.deadline != kNoDeadline) {
      earliest = std::min(earliest, item.deadline);
    }
  });
  deadlines_.correct(*due, earliest);
  dead.for_each([&](const Item& item) {
    before_erasing(item);
    const HashedKey key = storage_->hash(item.key);
    erase(key, find(key));
  });
  return true;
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
  if (first_tag == 0) recode_keys(page_of(cursor));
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

bool Table::shed(FunctionRef<void(Bytes value)> free_value) {
  if (pages_.empty()) return false;
  page(pages_.size() - 1).for_each([&](size_t, Bytes in_page) {
    const Entry entry(in_page, arena());
    Deadline deadline = kNoDeadline;
    for (size_t rank = 0; rank < entry.count(); ++rank) {
      free_value(read_cell(entry.is_run() ? entry.cell(rank) : entry.lone_cell(), deadline));
    }
    storage_->codec.release_key(entry.coded_key());
    if (Entry::is_spilled(in_page)) arena().free(Entry::spill_block(in_page));
  });
  arena().free(pages_.back());
  pages_.pop_back();
  return !pages_.empty();
}

// Pages are alike, so a few of them tell the whole.
size_t Table::memory_bytes() const {
  const size_t sampled = std::min<size_t>(pages_.size(), 256);
  size_t bytes = 0;
  for (size_t i = 0; i < sampled; ++i) {
    const size_t index = i * pages_.size() / sampled;
    bytes += arena().footprint(pages_[index]);
    page(index).for_each([&](size_t, Bytes in_page) {
      if (Entry::is_spilled(in_page)) bytes += arena().footprint(Entry::spill_block(in_page));
    });
  }
  return sizeof *this + directory_bytes() + bytes * pages_.size() / sampled;
}

}  // namespace sardine
