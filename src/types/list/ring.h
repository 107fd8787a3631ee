#pragma once

#include <bit>
#include <cstddef>
#include <vector>

namespace sardine::list {

// A double-ended array. Unlike std::deque it starts with no more room than it needs, and gives room back.
template <class T>
class Ring {
 public:
  size_t size() const { return size_; }
  size_t memory_bytes() const { return slots_.size() * sizeof(T); }

  T& operator[](size_t index) { return slots_[(head_ + index) & (slots_.size() - 1)]; }
  const T& operator[](size_t index) const { return slots_[(head_ + index) & (slots_.size() - 1)]; }

  // These move whichever side is shorter.
  void insert(size_t index, const T& item) {
    if (size_ == slots_.size()) make_room_for(size_ + 1);
    if (index < size_ - index) {
      --head_;
      for (size_t i = 0; i < index; ++i) (*this)[i] = (*this)[i + 1];
    } else {
      for (size_t i = size_; i > index; --i) (*this)[i] = (*this)[i - 1];
    }
    ++size_;
    (*this)[index] = item;
  }

  void erase(size_t first, size_t end) {
    const size_t count = end - first;
    if (first < size_ - end) {
      for (size_t i = first; i-- > 0;) (*this)[i + count] = (*this)[i];
      head_ += count;
    } else {
      for (size_t i = end; i < size_; ++i) (*this)[i - count] = (*this)[i];
    }
    size_ -= count;
    if (size_ < slots_.size() / 4) make_room_for(size_);
  }

 private:
  void make_room_for(size_t count) {
    std::vector<T> slots(std::bit_ceil(count));
    for (size_t i = 0; i < size_; ++i) slots[i] = (*this)[i];
    slots_.swap(slots);
    head_ = 0;
  }

  std::vector<T> slots_;  // A power of two of them.
  size_t head_ = 0;
  size_t size_ = 0;
};

}  // namespace sardine::list
