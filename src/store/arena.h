#pragma once

#include "base/bytes.h"
#include "store/size_class.h"

namespace sardine {

// Holds all stored data, in blocks of finely graded sizes. Owners keep only a block's id, so the arena can move blocks
// into the holes that freeing leaves, and memory follows the live data with no defragmenter.
//
// A view of a block is good until that block is resized or freed, or compact() is called.
class Arena {
 public:
  // `restless` moves and poisons blocks at every chance, so that tests catch a stale view.
  explicit Arena(bool restless = false);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  BlockId allocate(size_t size);
  BlockId allocate(Bytes contents);
  void free(BlockId id);

  char* data(BlockId id) const { return address_in(index_[id]); }
  Bytes view(BlockId id) const {
    const uint64_t word = index_[id];
    const char* address = address_in(word);
    const size_t size = word & kHuge;
    return {address, size == kHuge ? load<size_t>(address - sizeof(size_t)) : size};
  }

  // Replaces `removed` bytes at `offset` with `inserted` bytes for the caller to fill. Returns the block's start.
  char* splice(BlockId id, size_t offset, size_t removed, size_t inserted);
  // `contents` must not lie in the block.
  void splice(BlockId id, size_t offset, size_t removed, Bytes contents) {
    copy_bytes(splice(id, offset, removed, contents.size()) + offset, contents);
  }
  void assign(BlockId id, Bytes contents) { splice(id, 0, view(id).size(), contents); }

  void prefetch_index(BlockId id) const { prefetch_line(&index_[id]); }

  // Some holes are worth keeping while writes go on, since the next block of that size takes one for free.
  bool has_too_many_holes() const { return hole_bytes_ > (restless_ ? 0 : kToleratedHoleBytes + live_bytes_ / 128); }
  size_t hole_bytes() const { return hole_bytes_; }

  // Fills a bounded number of holes.
  void compact();
  // Gives back what memory it can without moving anything.
  void trim();

  size_t block_count() const { return index_.size(); }
  size_t used_bytes() const { return live_bytes_ + index_.memory_bytes(); }
  // The part of that which is the index, and the ids at the blocks' starts.
  size_t pointer_bytes() const { return index_.memory_bytes() + index_.size() * SizeClass::kHeaderBytes; }
  // What the block adds to used_bytes().
  size_t footprint(BlockId id) const;

 private:
  // An index word is an address above a size. This size marks a block on the general heap, with its size before it.
  static constexpr uint64_t kHuge = 0xFFFF;
  static constexpr size_t kToleratedHoleBytes = size_t{256} * 1024;

  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  static char* address_in(uint64_t word) { return reinterpret_cast<char*>(word >> 16); }
  static uint64_t word_for(const char* address, size_t size);

  char* place(BlockId id, size_t size);
  void vacate(char* address, size_t size);

  bool restless_;
  ChunkPool pool_;
  BlockIndex index_;
  std::vector<SizeClass> classes_;
  size_t next_to_compact_ = 0;
  size_t live_bytes_ = 0;
  size_t hole_bytes_ = 0;
};

}  // namespace sardine
