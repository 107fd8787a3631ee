#pragma once

#include <bit>

#include "store/arena/block_array.h"

namespace sardine::list {

// Holds a double-ended array in the arena. It starts with no more room than it needs, and frees room as it shrinks.
template <class T>
class Ring {
 public:
  explicit Ring(Arena& arena) : slots_(arena) {}

  size_t size() const { return size_; }
  size_t memory_bytes() const { return slots_.memory_bytes(); }

  T operator[](size_t index) const { return slots_[slot_of(index)]; }
  void set(size_t index, const T& item) { slots_.set(slot_of(index), item); }

  // Returns a function from an index to its item, which is quicker than operator[] for reading many neighbouring items.
  // The ring must not change while the function is in use.
  auto reader() const {
    return
        [this, slots = typename BlockArray<T>::Reader(slots_)](size_t index) mutable { return slots[slot_of(index)]; };
  }

  // insert() and erase() move the items on whichever side is shorter. erase() removes the range [first, end).
  void insert(size_t index, const T& item) {
    if (size_ == capacity_) make_room_for(size_ + 1);
    if (index < size_ - index) {
      --head_;
      for (size_t i = 0; i < index; ++i) set(i, (*this)[i + 1]);
    } else {
      for (size_t i = size_; i > index; --i) set(i, (*this)[i - 1]);
    }
    ++size_;
    set(index, item);
  }

  void erase(size_t first, size_t end) {
    const auto count = static_cast<uint32_t>(end - first);
    if (first < size_ - end) {
      for (size_t i = first; i > 0; --i) set(i - 1 + count, (*this)[i - 1]);
      head_ += count;
    } else {
      for (size_t i = end; i < size_; ++i) set(i - count, (*this)[i]);
    }
    size_ -= count;
    if (size_ < capacity_ / kShrinkRatio || size_ == 0) make_room_for(size_);
  }

  // Removes the last item, but frees no room until the ring is empty. This is for a ring that is being freed.
  void abandon_last() {
    --size_;
    if (size_ == 0) make_room_for(0);
  }

 private:
  // The ring shrinks once its capacity is more than this many times its size.
  static constexpr uint32_t kShrinkRatio = 4;

  size_t slot_of(size_t index) const { return (head_ + index) & (capacity_ - 1); }

  // Moves the items to a new array, whose capacity is `count` rounded up to a power of two. This also shrinks the ring.
  void make_room_for(uint32_t count) {
    BlockArray<T> slots(slots_.arena());
    // Going backwards allocates each of the array's leaves at its full size at once.
    for (size_t i = size_; i > 0; --i) slots.set(i - 1, (*this)[i - 1]);
    slots_.clear();
    slots_ = slots;
    capacity_ = count == 0 ? 0 : std::bit_ceil(count);
    head_ = 0;
  }

  BlockArray<T> slots_;
  uint32_t capacity_ = 0;  // A power of two, or 0.
  uint32_t head_ = 0;
  uint32_t size_ = 0;
};

}  // namespace sardine::list
