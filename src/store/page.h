// A bucket of a Table, in one block:
//
//   count (2 bytes) | tag, size for entry 0, 1 .. n-1 | entry n-1 .. entry 1, entry 0
//
// A tag is one byte of the entry's hash. The entries lie backwards, so that a new one and its tag are adjacent.
// Offsets are summed in 16 bits: pages average 1 KB, and the keyed hash keeps any one from nearing 64 KB.
#pragma once

#include "base/buffer.h"
#include "store/lanes.h"

namespace sardine {

class Page {
 public:
  static constexpr size_t kMaxEntryBytes = 255;
  static constexpr size_t kHeaderBytes = 2;
  static constexpr size_t kSlotBytes = 2;
  static constexpr Bytes kEmpty{"\0\0", kHeaderBytes};

  explicit Page(Bytes block) : block_(block) {}

  size_t count() const { return load<uint16_t>(block_.data()); }
  uint8_t tag(size_t index) const { return byte_at(block_, slot_offset(index)); }
  size_t entry_size(size_t index) const { return byte_at(block_, slot_offset(index) + 1); }
  static size_t slot_offset(size_t index) { return kHeaderBytes + index * kSlotBytes; }

  // Calls `visit(index, entry)` for each entry with the tag, until it returns true.
  template <class Visitor>
  void find(uint8_t wanted, Visitor visit) const {
    constexpr Lanes kLaneNumbers = {0, 1, 2, 3, 4, 5, 6, 7};
    const size_t total = count();
    Lanes earlier_sizes{};
    for (size_t first = 0; first < total; first += kLanes) {
      const auto slots = load<Lanes>(block_.data() + slot_offset(first));
      const Lanes sizes = slots >> 8;
      for (uint64_t matches = lanes::to_bytes((slots & 0xFF) == wanted); matches != 0;) {
        const auto lane = static_cast<uint16_t>(std::countr_zero(matches) / 8);
        if (first + lane >= total) return;
        const size_t from_end = lanes::sum(earlier_sizes + (sizes & std::bit_cast<Lanes>(kLaneNumbers <= lane)));
        if (visit(first + lane, Bytes(block_.end() - from_end, entry_size(first + lane)))) return;
        matches ^= uint64_t{0xFF} << (8 * lane);
      }
      earlier_sizes += sizes;
    }
  }

  // Calls `visit(index, entry)` for each entry.
  template <class Visitor>
  void for_each(Visitor visit) const {
    const char* entry = block_.end();
    for (size_t index = 0; index < count(); ++index) {
      entry -= entry_size(index);
      visit(index, Bytes(entry, entry_size(index)));
    }
  }

 private:
  static constexpr size_t kLanes = 8;
  using Lanes = lanes::Words8;

  Bytes block_;
};

// Puts a page together from whole entries.
class PageBuilder {
 public:
  void add(uint8_t tag, Bytes entry) {
    slots_.append_byte(tag);
    slots_.append_byte(static_cast<uint8_t>(entry.size()));
    entries_.append(entry);
  }

  size_t size() const { return Page::kHeaderBytes + slots_.size() + entries_.size(); }

  void write(char* to) const {
    store(to, static_cast<uint16_t>(slots_.size() / Page::kSlotBytes));
    to += Page::kHeaderBytes;
    for (size_t end = slots_.size(); end > 0; end -= Page::kSlotBytes) {
      to = copy_bytes(to, slots_.view().substr(end - Page::kSlotBytes, Page::kSlotBytes));
    }
    copy_bytes(to, entries_.view());
  }

 private:
  Scratch slots_;
  Scratch entries_;
};

}  // namespace sardine
