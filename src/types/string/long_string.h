// A LongString holds a string in chunks, so that reading or writing a part touches only that part. Each chunk is a
// block, or is absent if it is all zeros. The block holds either coded text, which may omit trailing zeros, or a
// SparseChunk.
#pragma once

#include "base/function_ref.h"
#include "store/arena/block_array.h"
#include "types/object.h"

namespace sardine {

class LongString {
 public:
  static constexpr Type kType = Type::kString;
  static constexpr size_t kChunkBytes = 8192;

  explicit LongString(Storage& storage) : storage_(&storage), chunks_(storage.arena) {}
  // Only this constructor and append_chunks() compress text immediately. A chunk that write() touches stays raw until
  // it is recoded, since more edits tend to follow.
  LongString(Storage& storage, Bytes text, Bytes key);

  // These five behave like the String functions with the same names.
  size_t size() const { return size_; }
  void for_each_piece(size_t offset, size_t count, FunctionRef<bool(size_t, Bytes)> visit) const;
  void write(size_t offset, Bytes bytes);
  void append_chunks(Bytes text, Bytes key);
  void expect_small_edits();

  // Does what append_chunks() does, without compressing.
  void append_raw_chunks(Bytes text);
  size_t chunk_count() const { return chunks_.size(); }
  // Returns a chunk's text if it is raw and may be compressed, and otherwise nothing.
  Bytes raw_chunk(size_t chunk) const;
  // Frees a chunk's block, and stores bytes that are already packed in a new one. Empty bytes leave it absent.
  void set_chunk(size_t chunk, Bytes packed);

  // Returns whether the chunks that hold coded text make up less than a quarter of the string.
  bool is_mostly_sparse() const { return dense_chunks_ * kChunkBytes < size_ / 4; }

  // object.h describes clone(), memory_bytes(), recode() and free_some().
  void outline(Buffer& out) const;
  LongString clone() const;
  size_t memory_bytes(Sizing sizing) const;
  uint64_t recode(uint64_t cursor, Bytes key);
  // Recodes as many chunks as the codec's RecodingBudget admits, so that repeated steps cover them all. This is for a
  // string inside a collection, which has no cursor of its own.
  void recode_all(Bytes key);
  bool free_some();

 private:
  static constexpr uint8_t kSmallEditsOfBitmap = 8;

  // A bitmap is not compressed, since that would slow down the read of every bit.
  bool is_bitmap() const { return expects_small_edits_ || small_edits_ == kSmallEditsOfBitmap; }
  // Returns the chunk's packed bytes, which are empty for an absent chunk.
  Bytes stored(size_t chunk) const;
  // Returns part of a chunk's text. The result may omit trailing zeros.
  Bytes read_chunk(size_t chunk, size_t offset, size_t count, Buffer& scratch) const;
  void write_chunk(size_t chunk, size_t offset, Bytes bytes);
  // These write in place and return true. If the chunk may need another form, they change nothing and return false.
  bool try_write_sparse(size_t chunk, size_t offset, Bytes bytes);
  bool try_write_raw(size_t chunk, size_t offset, Bytes bytes);
  // Replaces a chunk with this text, without compressing it. The chunk becomes absent, sparse or raw.
  void store_chunk(size_t chunk, Bytes text);
  void recode_chunk(size_t chunk, Bytes key);

  Storage* storage_;
  BlockArray<BlockId, 512> chunks_;  // This ends at the last chunk that was ever written.
  size_t size_ = 0;
  uint32_t dense_chunks_ =
      0;  // The number of chunks that hold coded text.
          // This counts the writes of a few bytes, somewhere other than the end, since the last longer write.
  uint8_t small_edits_ = 0;
  bool expects_small_edits_ = false;
};

}  // namespace sardine
