#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "store/arena/arena.h"

namespace sardine {

// Holds an array of any length in the arena. It is one leaf block while that is enough, and then a directory block with
// many leaves, so that no change touches much of it. An item that was never set reads as all zeros. It takes room only
// if a later item of its leaf has been set.
//
// Like everything that lives in the arena, it is a plain value that refers to its blocks: a copy refers to the same
// ones, and only clear() frees them.
template <class T, size_t kMaxLeafBytes = 4096>
class BlockArray {
 public:
  explicit BlockArray(Arena& arena) : arena_(&arena) {}

  Arena& arena() const { return *arena_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  // Returns a copy of the item. An index past the end gives T{}.
  T operator[](size_t index) const {
    const char* item = address_of(index);
    return item == nullptr ? T{} : load<T>(item);
  }
  void prefetch(size_t index) const { prefetch_line(address_of(index)); }

  // Reads many neighbouring items quickly, by remembering their leaf. It must not be used after the array has changed
  // or the arena has been compacted.
  class Reader {
   public:
    explicit Reader(const BlockArray& array) : array_(array) {}

    // Returns a copy of the item, which must have been set.
    T operator[](size_t index) {
      if (index / kLeafItems != leaf_number_) {
        leaf_number_ = index / kLeafItems;
        items_ = array_.arena_->view(array_.leaf(leaf_number_)).data();
      }
      return load<T>(items_ + index % kLeafItems * sizeof(T));
    }

   private:
    const BlockArray& array_;
    size_t leaf_number_ = SIZE_MAX;
    const char* items_ = nullptr;
  };

  // Stores the item, and grows the array if the index is past its end.
  void set(size_t index, const T& item) {
    if (index >= size_) grow_to(index + 1);
    const size_t offset = index % kLeafItems * sizeof(T);
    store(with_room(make_leaf(index / kLeafItems), offset + sizeof(T)) + offset, item);
  }
  void push_back(const T& item) { set(size_, item); }

  void pop_back() { truncate(size_ - 1); }
  void clear() { truncate(0); }
  // Drops the items from index `size` on, if there are any, and frees their room.
  void truncate(size_t size) {
    if (size >= size_) return;
    if (has_directory()) truncate_directory(std::max<size_t>(1, (size + kLeafItems - 1) / kLeafItems));
    size_ = static_cast<uint32_t>(size);
    const size_t last_leaf = size == 0 ? 0 : (size - 1) / kLeafItems;
    if (const BlockId block = leaf(last_leaf); block != BlockId::kNone) {
      shorten(block, (size - last_leaf * kLeafItems) * sizeof(T));
    }
    if (size > 0 || root_ == BlockId::kNone) return;
    arena_->free(root_);
    root_ = BlockId::kNone;
  }

  // Drops the zero items at the end. It passes over leaves that were never made in one step each.
  void trim() {
    size_t size = size_;
    while (size > 0 && (*this)[size - 1] == T{}) {
      const size_t last_leaf = (size - 1) / kLeafItems;
      size = leaf(last_leaf) == BlockId::kNone ? last_leaf * kLeafItems : size - 1;
    }
    truncate(size);
  }

  size_t memory_bytes() const {
    size_t bytes = has_directory() ? arena_->footprint(root_) : 0;
    for (size_t number = 0; number * kLeafItems < size_; ++number) {
      if (const BlockId block = leaf(number); block != BlockId::kNone) bytes += arena_->footprint(block);
    }
    return bytes;
  }

 private:
  static constexpr size_t kLeafItems = std::bit_floor(kMaxLeafBytes / sizeof(T));

  bool has_directory() const { return size_ > kLeafItems; }

  // Returns the leaf's block, or kNone if it was never made. The number must lie within the array.
  BlockId leaf(size_t number) const {
    return has_directory() ? load<BlockId>(arena_->view(root_).data() + number * sizeof(BlockId)) : root_;
  }

  // Returns the item's address, or null if it is past the end or takes no room.
  const char* address_of(size_t index) const {
    const BlockId block = index < size_ ? leaf(index / kLeafItems) : BlockId::kNone;
    if (block == BlockId::kNone) return nullptr;
    const Bytes items = arena_->view(block);
    const size_t offset = index % kLeafItems * sizeof(T);
    return offset < items.size() ? items.data() + offset : nullptr;
  }

  // Raises the size, and makes or extends the directory if one is needed. It makes no leaves.
  void grow_to(size_t size) {
    if (!has_directory() && size > kLeafItems) root_ = arena_->create(root_);
    size_ = static_cast<uint32_t>(size);
    const size_t directory_bytes = (size + kLeafItems - 1) / kLeafItems * sizeof(BlockId);
    if (has_directory() && arena_->view(root_).size() < directory_bytes) with_room(root_, directory_bytes);
  }

  // Returns the leaf's block, and first allocates an empty one if the leaf was never made.
  BlockId make_leaf(size_t number) {
    BlockId block = leaf(number);
    if (block != BlockId::kNone) return block;
    block = arena_->allocate(Bytes());
    if (has_directory()) {
      store(arena_->edit(root_) + number * sizeof(BlockId), block);
    } else {
      root_ = block;
    }
    return block;
  }

  // Pads the block with zeros to at least this size, and returns its start for writing.
  char* with_room(BlockId block, size_t size) {
    const size_t old_size = arena_->view(block).size();
    if (size <= old_size) return arena_->edit(block);
    char* bytes = arena_->splice(block, old_size, 0, size - old_size);
    std::memset(bytes + old_size, 0, size - old_size);
    return bytes;
  }

  void shorten(BlockId block, size_t size) {
    const size_t old_size = arena_->view(block).size();
    if (size < old_size) arena_->splice(block, size, old_size - size, 0);
  }

  // Frees all but the first `leaves` leaves. If only one is left, it takes the directory's place.
  void truncate_directory(size_t leaves) {
    for (size_t number = leaves; number * kLeafItems < size_; ++number) {
      if (const BlockId block = leaf(number); block != BlockId::kNone) arena_->free(block);
    }
    if (leaves > 1) {
      shorten(root_, leaves * sizeof(BlockId));
      return;
    }
    const BlockId only_leaf = leaf(0);
    arena_->free(root_);
    root_ = only_leaf;
  }

  Arena* arena_;
  // This is the directory if there is one, and otherwise the only leaf.
  BlockId root_ = BlockId::kNone;
  uint32_t size_ = 0;
};

}  // namespace sardine
