// An entry holds one run's keys and values in a Page. It has one of three forms:
//
//   lone key:  head, coded key, cell, [stamp]
//   run:       head, coded key, bitmap of members (4 bytes), a size byte for each, their cells, [their stamps]
//   spilled:   a zero byte, BlockId of either form above, [a time no later than its earliest deadline (5 bytes)]
//
// Parts in brackets are optional. The head is a varint: the coded key's size shifted left by two bits, plus the flags
// kRun and kStamped. A run's key is that of any one member, present or not. A cell here is an optional deadline and
// then the value. A stamp is a key's one-byte record of use, for eviction. An entry that is too large for its page is
// spilled to a block of its own.
#pragma once

#include "base/buffer.h"
#include "base/lanes.h"
#include "store/arena/arena.h"
#include "store/table/page.h"

namespace sardine {

// Reads an entry. It is good for as long as a view of the entry's block is. A key's rank is its position among the
// members that are present.
class Entry {
 public:
  static constexpr size_t kSpilledBytes = 1 + sizeof(BlockId);

  static constexpr size_t kTimeBytes = 5;
  static constexpr uint8_t kRun = 1;
  static constexpr uint8_t kStamped = 2;

  // These take the entry's bytes as they lie in the page. spill_block() requires a spilled entry.
  static bool is_spilled(Bytes in_page) { return in_page[0] == 0; }
  static BlockId spill_block(Bytes in_page) { return load<BlockId>(in_page.data() + 1); }

  Entry() = default;
  // Reads the entry from the page, or from its own block if it is spilled.
  Entry(Bytes in_page, const Arena& arena) : bytes_(is_spilled(in_page) ? arena.view(spill_block(in_page)) : in_page) {
    ByteReader reader(bytes_);
    const uint64_t head = reader.varint();
    key_ = reader.take(head >> 2);
    if ((head & kRun) != 0) members_ = reader.fixed<uint32_t>();
  }

  Bytes bytes() const { return bytes_; }
  Bytes coded_key() const { return key_; }
  // Returns the offset just after the coded key. All offsets count from the start of bytes().
  size_t key_end() const { return offset_of(key_.end()); }
  size_t offset_of(const char* inside) const { return static_cast<size_t>(inside - bytes_.data()); }

  // Returns whether the entry has the form for several keys.
  bool is_run() const { return members_ != 0; }
  size_t count() const { return is_run() ? lanes::count_bits(members_) : 1; }
  // Returns the only cell. The entry must not be a run.
  Bytes lone_cell() const { return {key_.end(), bytes_.end() - stamp_bytes()}; }

  uint8_t flags() const { return byte_at(bytes_, 0) & (kRun | kStamped); }
  // Returns the size of each key's stamp, which is 1, or 0 if the entry has no stamps.
  size_t stamp_bytes() const { return (byte_at(bytes_, 0) & kStamped) / kStamped; }
  size_t stamp_offset(size_t rank) const { return bytes_.size() - count() + rank; }
  Bytes stamp_of(size_t rank) const { return stamp_bytes() == 0 ? Bytes() : bytes_.substr(stamp_offset(rank), 1); }
  uint8_t stamp(size_t rank) const { return stamp_bytes() == 0 ? 0 : byte_at(bytes_, stamp_offset(rank)); }

  // Returns one key's share of the bytes that the entry takes apart from its cells.
  size_t shared_bytes_each() const {
    const size_t shared = Page::kSlotBytes + (is_run() ? size_offset(count()) : key_end());
    return (shared + count() / 2) / count() + stamp_bytes();
  }

  // Calls `visit(member, cell)` for each key. For a lone key, `member` is always 0 and is not the key's place in its
  // run.
  template <class Visitor>
  void for_each_cell(Visitor visit) const {
    if (!is_run()) {
      visit(0U, lone_cell());
      return;
    }
    ByteReader sizes(bytes_.substr(size_offset(0)));
    ByteReader cells(bytes_.substr(size_offset(count())));
    for (uint32_t members = members_; members != 0; members &= members - 1) {
      visit(static_cast<unsigned>(std::countr_zero(members)), cells.take(sizes.byte()));
    }
  }

  // The accessors below are for runs. members() has a bit for each member that is present. size_offset() and
  // cell_offset() locate a key's size byte and its cell.
  uint32_t members() const { return members_; }
  bool has(unsigned member) const { return (members_ >> member & 1) != 0; }
  size_t rank(unsigned member) const { return lanes::count_bits(members_ & ((1U << member) - 1)); }
  size_t size_offset(size_t rank) const { return key_end() + sizeof members_ + rank; }
  size_t cell_offset(size_t rank) const {
    return size_offset(count()) + lanes::sum_bytes(&bytes_[size_offset(0)], rank);
  }
  Bytes cell(size_t rank) const { return {bytes_.data() + cell_offset(rank), byte_at(bytes_, size_offset(rank))}; }

  // Appends the head and the coded key, with which an entry starts.
  static void append_key(Buffer& out, Bytes coded_key, uint8_t flags) {
    out.append_varint(coded_key.size() << 2 | flags);
    out.append(coded_key);
  }

 private:
  Bytes bytes_;
  Bytes key_;
  uint32_t members_ = 0;
};

}  // namespace sardine
