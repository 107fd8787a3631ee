// A sparse chunk is a chunk of a LongString in which nearly every byte is the same filler byte:
//
//   lead::kSparseChunk, the filler byte, then for each other byte, in order: its offset (2 bytes) and its value
#pragma once

#include <span>

#include "base/buffer.h"
#include "codec/lead.h"

namespace sardine {

// Reads a sparse chunk, whose bytes it does not own. An item is the offset and value of a byte that is not the filler.
class SparseChunk {
 public:
  static constexpr size_t kItemBytes = 3;

  // Returns whether a packed chunk is in the sparse form.
  static bool holds(Bytes packed) { return !packed.empty() && lead::of(packed) == lead::kSparseChunk; }
  static void append_header(Buffer& out, char filler);
  // Appends an item for each byte of `text` that is not the filler. `text` lies at `offset` in the chunk.
  static void append_items(Buffer& out, size_t offset, Bytes text, char filler);

  explicit SparseChunk(Bytes packed) : packed_(packed) {}

  char filler() const { return packed_[1]; }
  size_t item_count() const { return (packed_.size() - kHeaderBytes) / kItemBytes; }

  // Returns a view of the packed items for a range of the chunk. If there are none, the view is empty and points to
  // where they would be.
  Bytes items_in(size_t offset, size_t count) const;

  // Calls `visit(offset, byte)` for each item in the range. Stops and returns false as soon as `visit` returns false.
  template <class Visitor>
  bool for_each_item(size_t offset, size_t count, Visitor visit) const {
    for (ByteReader items(items_in(offset, count)); !items.done();) {
      const size_t at = items.fixed<uint16_t>();
      if (!visit(at, items.take(1))) return false;
    }
    return true;
  }

  // Fills `out` with the chunk's text from `offset`.
  void copy_to(size_t offset, std::span<char> out) const;

 private:
  static constexpr size_t kHeaderBytes = 2;

  size_t items_before(size_t offset) const;

  Bytes packed_;
};

}  // namespace sardine
