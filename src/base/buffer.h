#pragma once

#include <array>
#include <span>

#include "base/bytes.h"

namespace sardine {

// A growable byte buffer. Unlike std::string it can be written past its end without zeroing first, and a large one
// grows by remapping instead of copying.
class Buffer {
 public:
  // Somewhere other than the heap for a buffer to live. It must outlive the buffer's use.
  class Space {
   public:
    virtual ~Space() = default;

    // Returns room for at least `needed` bytes, with the contents at its start.
    virtual std::span<char> grow(Bytes contents, size_t needed) = 0;
    virtual void release() = 0;
    virtual bool is_on_disk() const = 0;
    // Lets go of the memory that touching a space on disk has taken. The contents stay.
    virtual void cool() = 0;
  };
  // How much of a space on disk to touch between coolings.
  static constexpr size_t kWindowBytes = size_t{256} * 1024;

  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (on_heap_) release();
  }

  char* data() { return data_; }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  Bytes view() const { return {data_, size_}; }

  // Returns the end, with room for `count` more bytes. commit() then says how far they were written.
  char* room(size_t count) {
    if (capacity_ - size_ < count) grow(count);
    return data_ + size_;
  }
  void commit(const char* end) { size_ = static_cast<size_t>(end - data_); }

  // Adds `count` bytes for the caller to fill.
  char* extend(size_t count) {
    char* start = room(count);
    size_ += count;
    return start;
  }

  void append(Bytes bytes) { copy_bytes(extend(bytes.size()), bytes); }
  void append_byte(uint8_t byte) { *extend(1) = static_cast<char>(byte); }
  void append_varint(uint64_t value) { commit(write_varint(room(kMaxVarintBytes), value)); }
  void append_zeros(size_t count) {
    if (count > 0) std::memset(extend(count), 0, count);
  }
  void append_sized(Bytes bytes) {
    append_varint(bytes.size());
    append(bytes);
  }
  void append_trimmed(uint64_t value) {
    store(room(sizeof value), value);
    size_ += trimmed_size(value);
  }
  template <class T>
  void append_fixed(T value) {
    store(extend(sizeof value), value);
  }

  // Replaces `count` bytes at `offset`. `bytes` must not lie in this buffer.
  void splice(size_t offset, size_t count, Bytes bytes);

  void truncate(size_t size) { size_ = size; }
  void clear() { size_ = 0; }

  // Empties the buffer and frees its memory.
  void release();

  // The buffer must have no memory yet.
  void live_in(Space& space) { space_ = &space; }
  bool is_on_disk() const { return space_ != nullptr && space_->is_on_disk(); }
  void cool() {
    if (space_ != nullptr) space_->cool();
  }

  // Neither side may be a Scratch.
  void swap(Buffer& other) noexcept;

 protected:
  void borrow(char* space, size_t capacity) {
    data_ = space;
    capacity_ = capacity;
  }

 private:
  void grow(size_t count);

  char* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
  Space* space_ = nullptr;
  bool on_heap_ = false;
};

// A buffer that starts on the stack, so that ordinary values are decoded without an allocation.
class Scratch : public Buffer {
 public:
  Scratch() { borrow(stack_.data(), stack_.size()); }

 private:
  std::array<char, 4352> stack_;
};

}  // namespace sardine
