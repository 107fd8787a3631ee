#pragma once

#include <algorithm>
#include <cassert>
#include <new>
#include <set>
#include <type_traits>
#include <vector>

#include "base/bytes.h"
#include "store/block_spool.h"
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
  ~Arena();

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

  // Returns the block's start, for writing. A block must be changed only through this or splice().
  char* edit(BlockId id) {
    if (spool_ != nullptr) preserve(id);
    return address_in(index_[id]);
  }

  // Replaces `removed` bytes at `offset` with `inserted` bytes for the caller to fill. Returns the block's start.
  char* splice(BlockId id, size_t offset, size_t removed, size_t inserted);
  // `contents` must not lie in the block.
  void splice(BlockId id, size_t offset, size_t removed, Bytes contents) {
    copy_bytes(splice(id, offset, removed, contents.size()) + offset, contents);
  }
  void assign(BlockId id, Bytes contents) { splice(id, 0, view(id).size(), contents); }

  // A block can start with a C++ object that survives being copied as bytes. References to it last as views do.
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

  void prefetch_index(BlockId id) const { prefetch_line(&index_[id]); }

  // Keeps every block readable as it is now, until thaw(). The first change to a block copies it to the spool, which
  // costs a writer no more than the bytes that it touches.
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
  // The most that a freeze can still add to used_bytes().
  size_t freeze_reserve_bytes() const { return index_.uncopied_bytes(); }
  // What the block adds to used_bytes().
  size_t footprint(BlockId id) const;

  // These only ever rise, so that their differences measure work. Freeing a block counts for more than its bytes.
  uint64_t allocated_bytes() const { return allocated_bytes_; }
  uint64_t freeing_work() const { return freeing_work_; }
  // For work that comes before a block can be freed.
  void add_freeing_work(size_t work) { freeing_work_ += work; }

 private:
  // An index word is an address above a size. This size marks a block on the general heap, with its size before it.
  // With kSpooled, which no address has, the rest of the word is a place in the spool.
  static constexpr uint64_t kHuge = 0xFFFF;
  static constexpr uint64_t kSpooled = 0x10000;
  static constexpr size_t kToleratedHoleBytes = size_t{256} * 1024;

  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  static char* address_in(uint64_t word) { return reinterpret_cast<char*>(word >> 16); }
  static uint64_t word_for(const char* address, size_t size);

  Bytes view_outside_classes(uint64_t word) const;
  char* place(BlockId id, size_t size);
  void vacate(char* address, size_t size);
  void preserve(BlockId id);
  void swap_versions();

  bool restless_;
  ChunkPool pool_;
  BlockIndex index_;
  std::vector<SizeClass> classes_;
  std::set<char*> huge_allocations_;
  BlockSpool* spool_ = nullptr;
  bool shows_frozen_ = false;
  size_t next_to_compact_ = 0;
  size_t live_bytes_ = 0;
  size_t hole_bytes_ = 0;
  uint64_t allocated_bytes_ = 0;
  uint64_t freeing_work_ = 0;
};

}  // namespace sardine
