// One run's keys and values, in a Page:
//
//   lone key:  varint(key size * 2), coded key, cell
//   run:       varint(key size * 2 + 1), coded key, bitmap of members (4 bytes), a size byte for each, their cells
//   spilled:   0, BlockId of either of the above
//
// A run's key is that of any one member, present or not. A cell here is an optional deadline and then the value.
#pragma once

#include "base/buffer.h"
#include "store/arena.h"
#include "store/lanes.h"

namespace sardine {

class Entry {
 public:
  static constexpr size_t kSpilledBytes = 1 + sizeof(BlockId);

  static bool is_spilled(Bytes in_page) { return in_page[0] == 0; }
  static BlockId spill_block(Bytes in_page) { return load<BlockId>(in_page.data() + 1); }

  Entry() = default;
  Entry(Bytes in_page, const Arena& arena) : bytes_(is_spilled(in_page) ? arena.view(spill_block(in_page)) : in_page) {
    ByteReader reader(bytes_);
    const uint64_t head = reader.varint();
    key_ = reader.take(head / 2);
    if (head % 2 == 1) members_ = reader.fixed<uint32_t>();
  }

  Bytes bytes() const { return bytes_; }
  Bytes coded_key() const { return key_; }
  size_t key_end() const { return offset_of(key_.end()); }
  size_t offset_of(const char* inside) const { return static_cast<size_t>(inside - bytes_.data()); }

  bool is_run() const { return members_ != 0; }
  size_t count() const { return is_run() ? lanes::count_bits(members_) : 1; }
  Bytes lone_cell() const { return bytes_.substr(key_end()); }

  // The rest is for runs.
  uint32_t members() const { return members_; }
  bool has(unsigned member) const { return (members_ >> member & 1) != 0; }
  size_t rank(unsigned member) const { return lanes::count_bits(members_ & ((1U << member) - 1)); }
  size_t size_offset(size_t rank) const { return key_end() + sizeof members_ + rank; }
  size_t cell_offset(size_t rank) const {
    return size_offset(count()) + lanes::sum_bytes(&bytes_[size_offset(0)], rank);
  }
  Bytes cell(size_t rank) const { return {bytes_.data() + cell_offset(rank), byte_at(bytes_, size_offset(rank))}; }

  static void append_key(Buffer& out, Bytes coded_key, bool run) {
    out.append_varint(coded_key.size() * 2 + (run ? 1 : 0));
    out.append(coded_key);
  }

 private:
  Bytes bytes_;
  Bytes key_;
  uint32_t members_ = 0;
};

}  // namespace sardine
