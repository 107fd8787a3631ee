// One run's keys and values, in a Page:
//
//   lone key:  head, coded key, cell, [stamp]
//   run:       head, coded key, bitmap of members (4 bytes), a size byte for each, their cells, [their stamps]
//   spilled:   0, BlockId of either of the above, [a time no later than its earliest deadline (5 bytes)]
//
// The head is a varint of the key's size above two flags. A run's key is that of any one member, present or not. A cell
// here is an optional deadline and then the value. A stamp is a byte for eviction.
#pragma once

#include "base/buffer.h"
#include "store/arena.h"
#include "store/lanes.h"
#include "store/page.h"

namespace sardine {

class Entry {
 public:
  static constexpr size_t kSpilledBytes = 1 + sizeof(BlockId);

  static constexpr size_t kTimeBytes = 5;
  static constexpr uint8_t kRun = 1;
  static constexpr uint8_t kStamped = 2;

  static bool is_spilled(Bytes in_page) { return in_page[0] == 0; }
  static BlockId spill_block(Bytes in_page) { return load<BlockId>(in_page.data() + 1); }

  Entry() = default;
  Entry(Bytes in_page, const Arena& arena) : bytes_(is_spilled(in_page) ? arena.view(spill_block(in_page)) : in_page) {
    ByteReader reader(bytes_);
    const uint64_t head = reader.varint();
    key_ = reader.take(head >> 2);
    if ((head & kRun) != 0) members_ = reader.fixed<uint32_t>();
  }

  Bytes bytes() const { return bytes_; }
  Bytes coded_key() const { return key_; }
  size_t key_end() const { return offset_of(key_.end()); }
  size_t offset_of(const char* inside) const { return static_cast<size_t>(inside - bytes_.data()); }

  bool is_run() const { return members_ != 0; }
  size_t count() const { return is_run() ? lanes::count_bits(members_) : 1; }
  Bytes lone_cell() const { return {key_.end(), bytes_.end() - stamp_bytes()}; }

  uint8_t flags() const { return byte_at(bytes_, 0) & (kRun | kStamped); }
  // For each key: 1 or 0.
  size_t stamp_bytes() const { return (byte_at(bytes_, 0) & kStamped) / kStamped; }
  size_t stamp_offset(size_t rank) const { return bytes_.size() - count() + rank; }
  Bytes stamp_of(size_t rank) const { return stamp_bytes() == 0 ? Bytes() : bytes_.substr(stamp_offset(rank), 1); }
  uint8_t stamp(size_t rank) const { return stamp_bytes() == 0 ? 0 : byte_at(bytes_, stamp_offset(rank)); }

  // One key's part of what the entry takes apart from its cells.
  size_t shared_bytes_each() const {
    const size_t shared = Page::kSlotBytes + (is_run() ? size_offset(count()) : key_end());
    return (shared + count() / 2) / count() + stamp_bytes();
  }

  // Calls `visit(member, cell)` for each key. A lone key's member means nothing.
  template <class Visitor>
  void for_each_cell(Visitor visit) const {
    if (!is_run()) return visit(0U, lone_cell());
    ByteReader sizes(bytes_.substr(size_offset(0)));
    ByteReader cells(bytes_.substr(size_offset(count())));
    for (uint32_t members = members_; members != 0; members &= members - 1) {
      visit(static_cast<unsigned>(std::countr_zero(members)), cells.take(sizes.byte()));
    }
  }

  // The rest is for runs.
  uint32_t members() const { return members_; }
  bool has(unsigned member) const { return (members_ >> member & 1) != 0; }
  size_t rank(unsigned member) const { return lanes::count_bits(members_ & ((1U << member) - 1)); }
  size_t size_offset(size_t rank) const { return key_end() + sizeof members_ + rank; }
  size_t cell_offset(size_t rank) const {
    return size_offset(count()) + lanes::sum_bytes(&bytes_[size_offset(0)], rank);
  }
  Bytes cell(size_t rank) const { return {bytes_.data() + cell_offset(rank), byte_at(bytes_, size_offset(rank))}; }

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
