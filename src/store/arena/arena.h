#pragma once

#include <algorithm>
#include <cassert>
#include <new>
#include <set>
#include <type_traits>
#include <vector>

#include "base/bytes.h"
#include "store/arena/block_spool.h"
#include "store/arena/size_class.h"

namespace sardine {

// Holds all stored data, in blocks of finely graded sizes. Owners keep only a block's id, so the arena can move blocks
// into the gaps that freeing leaves. Its memory therefore shrinks with the live data, and needs no defragmenter.
//
// A view of a block is good until that block is resized or freed, or compact() is called.
class Arena {
 public:
  // A `restless` arena moves blocks at every chance and overwrites their old bytes, so that tests catch a stale view.
  explicit Arena(bool restless = false);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // These make a block, either uninitialized or with a copy of `contents`. They throw std::bad_alloc on failure.
  BlockId allocate(size_t size);
  BlockId allocate(Bytes contents);
  void free(BlockId id);

  Bytes view(BlockId id) const {
    const uint64_t word = index_[id];
    const size_t size = word & kHuge;
    if (size == kHuge) [[unlikely]] {
      return view_outside_classes(word);
    }
    return {address_in(word), size};
  }

  // Returns the block's start, for writing. A block must be changed only through edit() or splice().
  char* edit(BlockId id) {
    if (spool_ != nullptr) preserve(id);
    return address_in(index_[id]);
  }

  // Replaces `removed` bytes at `offset` with `inserted` bytes for the caller to fill. Returns the block's start.
  char* splice(BlockId id, size_t offset, size_t removed, size_t inserted);
  // These replace a part of the block, or all of it, with `contents`, which must not lie in the block.
  void splice(BlockId id, size_t offset, size_t removed, Bytes contents) {
    copy_bytes(splice(id, offset, removed, contents.size()) + offset, contents);
  }
  void assign(BlockId id, Bytes contents) { splice(id, 0, view(id).size(), contents); }

  // Makes a block that holds a copy of the object, which must survive being copied as bytes. view_as() and edit_as()
  // return references to such an object, which are good for as long as a view of the block is.
  template <class T>
  BlockId create(const T& object) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= SizeClass::kAlignment);
    const BlockId id = allocate(sizeof(T));
    new (edit(id)) T(object);

    return id;
  }
  template <class T>
  const T& view_as(BlockId id) const {
    return *reinterpret_cast<const T*>(view(id).data());
  }
  template <class T>
  T& edit_as(BlockId id) {
    return *reinterpret_cast<T*>(edit(id));
  }

  // Starts loading the block's word of the index, which holds its address and size and which view() will read.
  void prefetch_index(BlockId id) const { prefetch_line(&index_[id]); }

  // Keeps every block readable as it is now, until thaw(). The first change to a block copies the whole block to the
  // spool, so a freeze costs a writer only the blocks that it touches.
  void freeze(BlockSpool& spool);
  void thaw();
  bool is_frozen() const { return spool_ != nullptr; }

  // While one of these lives, view() gives the blocks as they were at the freeze, and nothing may be changed.
  class FrozenView {
   public:
    explicit FrozenView(Arena& arena) : arena_(arena) { arena_.swap_versions(); }
    FrozenView(const FrozenView&) = delete;
    FrozenView& operator=(const FrozenView&) = delete;
    ~FrozenView() { arena_.swap_versions(); }

   private:
    Arena& arena_;
  };

  // Returns whether compact() is due. Some gaps are worth keeping while writes go on, since the next block of the same
  // size fills one at no cost. `soon_filled_bytes` more are tolerated.
  bool has_too_many_gaps(size_t soon_filled_bytes = 0) const {
    return gap_bytes_ > (restless_ ? 0 : kToleratedGapBytes + live_bytes_ / 128 + soon_filled_bytes);
  }
  size_t gap_bytes() const { return gap_bytes_; }
  // Fills a bounded number of gaps by moving blocks into them. No earlier view is good afterwards.
  void compact();
  // Gives back what memory it can without moving anything.
  void trim();

  size_t block_count() const { return index_.size(); }
  // Returns the memory that the blocks and the index take, without the gaps.
  size_t used_bytes() const { return live_bytes_ + index_.memory_bytes(); }
  // Returns the part of used_bytes() that is taken by the index and by the id at the start of each block.
  size_t pointer_bytes() const { return index_.memory_bytes() + index_.size() * SizeClass::kHeaderBytes; }
  // Returns the most that a freeze can still add to used_bytes().
  size_t freeze_reserve_bytes() const { return index_.uncopied_bytes(); }
  // Returns what the block adds to used_bytes().
  size_t footprint(BlockId id) const;

  // These only ever rise, so that their differences measure work. Freeing a block counts for more than its bytes.
  uint64_t allocated_bytes() const { return allocated_bytes_; }
  uint64_t freeing_work() const { return freeing_work_; }
  // Adds work that had to be done before a block could be freed to freeing_work().
  void add_freeing_work(size_t work) { freeing_work_ += work; }

 private:
  // An index word has an address in its high 48 bits and a size in its low 16. The size kHuge marks a block on the
  // general heap, whose real size is stored before it. If the bit kSpooled is also set, the bits above it are a place
  // in the spool instead. An aligned address never sets that bit.
  static constexpr uint64_t kHuge = 0xFFFF;
  static constexpr uint64_t kSpooled = 0x10000;
  static constexpr size_t kToleratedGapBytes = size_t{256} * 1024;

  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  static char* address_in(uint64_t word) { return reinterpret_cast<char*>(word >> 16); }
  static uint64_t word_for(const char* address, size_t size);

  // Returns a block that is in no size class, because it is on the general heap or in the spool.
  Bytes view_outside_classes(uint64_t word) const;
  // Finds room for `size` bytes, points the id's index word at it, and returns its address.
  char* place(BlockId id, size_t size);
  // Frees the room that place() gave, and leaves the index as it is.
  void vacate(char* address, size_t size);
  // Copies the block to the spool, if it was there at the freeze and has not been copied yet.
  void preserve(BlockId id);
  // Switches view() between the present blocks and the frozen ones.
  void swap_versions();

  bool restless_;
  ChunkPool pool_;
  BlockIndex index_;
  std::vector<SizeClass> classes_;
  std::set<char*> huge_allocations_;
  BlockSpool* spool_ = nullptr;
  // This is true while a FrozenView lives.
  bool shows_frozen_ = false;
  // compact() goes on from the size class with this index.
  size_t next_to_compact_ = 0;
  size_t live_bytes_ = 0;
  size_t gap_bytes_ = 0;
  uint64_t allocated_bytes_ = 0;
  uint64_t freeing_work_ = 0;
};

}  // namespace sardine
