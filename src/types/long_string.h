// A string in chunks, so that reading or writing a part touches only that part. A chunk is a block, or none if it is
// all zero. The block holds either coded text, which may stop short of trailing zeros, or a SparseChunk.
#pragma once

#include "base/function_ref.h"
#include "store/block_array.h"
#include "types/object.h"

namespace sardine {

class LongString {
 public:
  static constexpr Type kType = Type::kString;
  static constexpr size_t kChunkBytes = 8192;

  explicit LongString(Storage& storage) : storage_(&storage), chunks_(storage.arena) {}
  // Only this and append_chunks() compress at once. What write() touches stays raw until it is recoded, since more
  // edits tend to follow.
  LongString(Storage& storage, Bytes text, Bytes key);

  // As in String.
  size_t size() const { return size_; }
  void for_each_piece(size_t offset, size_t count, FunctionRef<bool(size_t, Bytes)> visit) const;
  void write(size_t offset, Bytes bytes);
  void append_chunks(Bytes text, Bytes key);
  void expect_small_edits();

  bool is_mostly_sparse() const { return dense_chunks_ * kChunkBytes < size_ / 4; }

  LongString clone() const;
  size_t memory_bytes(Sizing sizing) const;
  uint64_t recode(uint64_t cursor, Bytes key);
  // For a string inside a collection, whose chunks the codec's WalkBudget spreads over steps.
  void recode_all(Bytes key);
  bool free_some();

 private:
  Bytes stored(size_t chunk) const;
  // The result may stop short of trailing zeros.
  Bytes read_chunk(size_t chunk, size_t offset, size_t count, Buffer& scratch) const;
  void write_chunk(size_t chunk, size_t offset, Bytes bytes);
  // These write in place, unless the chunk may need another form.
  bool try_write_sparse(size_t chunk, size_t offset, Bytes bytes);
  bool try_write_raw(size_t chunk, size_t offset, Bytes bytes);
  void store_chunk(size_t chunk, Bytes text);
  void set_chunk(size_t chunk, Bytes packed);
  void recode_chunk(size_t chunk, Bytes key);

  Storage* storage_;
  BlockArray<BlockId, 512> chunks_;  // Stops at the last chunk ever written.
  size_t size_ = 0;
  uint32_t dense_chunks_ = 0;  // Those that hold coded text.
  // It has been written a few bytes at a time, and not only at its end. Compressing it would slow every bit's read.
  bool is_bitmap_ = false;
};

}  // namespace sardine
