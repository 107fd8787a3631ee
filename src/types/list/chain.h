#pragma once

#include "types/list/ring.h"
#include "types/list/segment.h"
#include "types/object.h"

namespace sardine::list {

// Holds the segments of a long list, each in a block, and owns their elements. `at` is always a segment's index.
class Chain {
 public:
  static constexpr Type kType = Type::kList;

  explicit Chain(Storage& storage) : storage_(&storage), entries_(storage.arena) {}

  size_t element_count() const { return element_count_; }
  size_t segment_count() const { return entries_.size(); }
  // Returns a segment's bytes. The view is good until that segment changes or blocks move.
  Bytes segment(size_t at) const { return storage_->arena.view(entries_[at].block); }
  // Returns the number of elements in a segment, without reading the segment.
  size_t count_in(size_t at) const { return entries_[at].count; }

  // Returns the segment that holds the element with this index, and the element's index within it.
  std::pair<size_t, size_t> locate(size_t index) const;

  // Inserts a copy of the segment's bytes, and takes ownership of its elements.
  void insert(size_t at, Bytes segment);
  // Finishes a patch that was made for this segment, and applies it.
  void apply(size_t at, Patch& patch);
  void swap(size_t one, size_t other);
  // Frees the segments in [first, end) and their elements, in time slices if there are many.
  void erase(size_t first, size_t end);
  // Frees the last segment but not its elements, which must have been freed or given to another owner.
  void forget_last();

  // object.h describes these four functions.
  Chain clone() const;
  size_t memory_bytes(Sizing sizing) const;
  uint64_t recode(uint64_t cursor, Bytes key);
  bool free_some();

 private:
  struct Entry {
    BlockId block;
    uint32_t count;
  };

  Storage* storage_;
  Ring<Entry> entries_;
  size_t element_count_ = 0;
};

}  // namespace sardine::list
