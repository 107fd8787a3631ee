// A page is a bucket of a Table, in one block:
//
//   entry count n (2 bytes) | slot 0, slot 1 .. slot n-1 | entry n-1 .. entry 1, entry 0
//
// A slot is two bytes: the entry's tag, which is one byte of its hash, and the entry's size. The entries lie backwards,
// so that a new entry and its slot are adjacent. Offsets are summed in 16 bits, which is safe because Table keeps every
// page far below 64 KB. The count's top bit is set if the page may hold parts of runs.
#pragma once

#include <algorithm>

#include "base/buffer.h"
#include "base/lanes.h"

namespace sardine {

// Reads a page. It is good for as long as the view of the block is. The block must be in the arena, since a search
// reads past its end.
class Page {
 public:
  static constexpr size_t kMaxEntryBytes = 255;
  static constexpr size_t kHeaderBytes = 2;
  static constexpr size_t kSlotBytes = 2;
  // A search reads this many slots whether the page has them or not, so that its loops rarely mispredict.
  static constexpr size_t kSlotsAtOnce = 48;
  static constexpr Bytes kEmpty{"\0\0", kHeaderBytes};

  explicit Page(Bytes block) : block_(block) {}

  size_t count() const { return header() & ~kMayHaveParts; }
  // If this is false, no entry is a part of a run, and a search need not look for one.
  bool may_have_parts() const { return (header() & kMayHaveParts) != 0; }
  static void write_header(char* page, size_t count, bool may_have_parts) {
    store(page, static_cast<uint16_t>(count | (may_have_parts ? kMayHaveParts : 0)));
  }
  uint8_t tag(size_t index) const { return byte_at(block_, slot_offset(index)); }
  size_t entry_size(size_t index) const { return byte_at(block_, slot_offset(index) + 1); }
  static size_t slot_offset(size_t index) { return kHeaderBytes + index * kSlotBytes; }

  Bytes entry(size_t index) const { return {block_.end() - size_through(index), entry_size(index)}; }

  // Goes through the entries that have one tag.
  class Matches {
   public:
    Matches(const Page& page, uint8_t tag) : page_(page), tag_(tag), bits_(page.match(tag, 0)) {}

    // Moves to the next such entry, and returns false if there is none.
    bool next() {
      while (bits_ == 0) {
        first_ += kSlotsAtOnce;
        if (first_ >= page_.count()) return false;
        bits_ = page_.match(tag_, first_);
      }
      index_ = first_ + static_cast<size_t>(std::countr_zero(bits_));
      bits_ &= bits_ - 1;
      return true;
    }
    size_t index() const { return index_; }

   private:
    const Page& page_;
    uint8_t tag_;
    uint64_t bits_;  // This has a bit for each match that is still to come, among the slots from `first_`.
    size_t first_ = 0;
    size_t index_ = 0;
  };

  // Calls `visit(index, entry)` for each entry.
  template <class Visitor>
  void for_each(Visitor visit) const {
    const char* start = block_.end();
    for (size_t index = 0; index < count(); ++index) {
      start -= entry_size(index);
      visit(index, Bytes(start, entry_size(index)));
    }
  }

 private:
  static constexpr size_t kMayHaveParts = 0x8000;

  size_t header() const { return load<uint16_t>(block_.data()); }

  // A page of packed runs has no more entries than this, and is worth a quicker search.
  static constexpr size_t kFewSlots = 16;

  // Returns a bit for each of the kSlotsAtOnce slots from `first` that has the tag.
  uint64_t match(uint8_t tag, size_t first) const {
    const auto match_16 = [&](size_t offset) {
      return uint64_t{lanes::to_bits(lanes::even_bytes(block_.data() + slot_offset(first + offset)) == tag)} << offset;
    };
    uint64_t matches = match_16(0);
    if (count() > kFewSlots) matches |= match_16(16) | match_16(32);
    return matches & ((uint64_t{1} << std::min(count() - first, kSlotsAtOnce)) - 1);
  }

  // Returns the total size of the entries up to and including this one.
  size_t size_through(size_t index) const {
    using Positions = int16_t __attribute__((vector_size(16)));
    const Positions past_index = Positions{0, 1, 2, 3, 4, 5, 6, 7} - static_cast<int16_t>(index + 1);
    const auto sizes_of_8 = [&](size_t first) {
      const auto is_wanted = std::bit_cast<lanes::Words8>((past_index + static_cast<int16_t>(first)) >> 15);
      return load<lanes::Words8>(block_.data() + slot_offset(first)) >> 8 & is_wanted;
    };
    lanes::Words8 sizes = sizes_of_8(0) + sizes_of_8(8);
    if (count() > kFewSlots) {
      sizes += sizes_of_8(16) + sizes_of_8(24) + sizes_of_8(32) + sizes_of_8(40);
      for (size_t first = kSlotsAtOnce; first <= index; first += 8) sizes += sizes_of_8(first);
    }
    return lanes::sum(sizes);
  }

  Bytes block_;
};

// Puts a page together from copies of whole entries.
class PageBuilder {
 public:
  void add(uint8_t tag, Bytes entry, bool may_be_part) {
    may_have_parts_ = may_have_parts_ || may_be_part;
    slots_.append_byte(tag);
    slots_.append_byte(static_cast<uint8_t>(entry.size()));
    entries_.append(entry);
  }

  size_t size() const { return Page::kHeaderBytes + slots_.size() + entries_.size(); }

  // Writes the page, which takes size() bytes. Its entries are indexed in the reverse of the order in which they were
  // added.
  void write(char* to) const {
    Page::write_header(to, slots_.size() / Page::kSlotBytes, may_have_parts_);
    to += Page::kHeaderBytes;
    for (size_t end = slots_.size(); end > 0; end -= Page::kSlotBytes) {
      to = copy_bytes(to, slots_.view().substr(end - Page::kSlotBytes, Page::kSlotBytes));
    }
    copy_bytes(to, entries_.view());
  }

 private:
  Scratch slots_;
  Scratch entries_;
  bool may_have_parts_ = false;
};

}  // namespace sardine
