#include "base/buffer.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

namespace sardine {

void Buffer::splice(size_t offset, size_t count, Bytes bytes) {
  const size_t tail = size_ - offset - count;
  if (bytes.size() > count) room(bytes.size() - count);
  // The tail is moved a window at a time, starting from the end that it moves towards.
  for (size_t left = tail; left > 0;) {
    const size_t part = std::min(left, kWindowBytes);
    const size_t from = offset + (bytes.size() > count ? left - part : tail - left);
    std::memmove(data_ + from + bytes.size(), data_ + from + count, part);
    left -= part;
    if (left > 0) drop_resident_pages();
  }
  copy_bytes(data_ + offset, bytes);
  size_ = offset + bytes.size() + tail;
}

void Buffer::release() {
  if (on_heap_) std::free(data_);
  if (space_ != nullptr) space_->release();
  data_ = nullptr;
  size_ = capacity_ = 0;
  on_heap_ = false;
}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
  std::swap(space_, other.space_);
  std::swap(on_heap_, other.on_heap_);
}

void Buffer::grow(size_t count) {
  if (space_ != nullptr) {
    const std::span<char> grown = space_->grow(view(), size_ + count);
    borrow(grown.data(), grown.size());
    return;
  }
  const size_t capacity = std::max({size_ + count, capacity_ + capacity_ / 2, size_t{256}});
  auto* grown = static_cast<char*>(std::realloc(on_heap_ ? data_ : nullptr, capacity));
  if (grown == nullptr) throw std::bad_alloc();
  if (!on_heap_) copy_bytes(grown, view());
  data_ = grown;
  capacity_ = capacity;
  on_heap_ = true;
}

}  // namespace sardine
