#pragma once

#include <array>
#include <span>

#include "base/bytes.h"

namespace sardine {

// Holds a growable string of bytes. Unlike std::string, it can be written past its end without zeroing first, and a
// large one grows by remapping instead of copying. Pointers and views into it are good until it grows or is released.
class Buffer {
 public:
  // Supplies a buffer's memory, in place of the buffer's own heap allocation. A space must outlive the buffer's use of
  // it.
  class Space {
   public:
    virtual ~Space() = default;

    // Returns room for at least `needed` bytes, with the contents at its start.
    virtual std::span<char> grow(Bytes contents, size_t needed) = 0;
    virtual void release() = 0;
    virtual bool is_on_disk() const = 0;
    // Gives back the memory that touching a space on disk has taken. The contents are kept.
    virtual void drop_resident_pages() = 0;
  };
  // Code should touch about this much of a space on disk between calls of drop_resident_pages().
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

  // Makes room for `count` more bytes, and returns the end of the contents. Write there, and then pass the new end to
  // commit().
  char* room(size_t count) {
    if (capacity_ - size_ < count) grow(count);
    return data_ + size_;
  }
  void commit(const char* end) { size_ = static_cast<size_t>(end - data_); }

  // Adds `count` uninitialized bytes for the caller to fill, and returns their start.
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
  // Appends the size as a varint, and then the bytes. ByteReader::sized() reads them back.
  void append_sized(Bytes bytes) {
    append_varint(bytes.size());
    append(bytes);
  }
  // Appends the value as a trimmed integer, which is little-endian without the high zero bytes. read_trimmed() reads it
  // back.
  void append_trimmed(uint64_t value) {
    store(room(sizeof value), value);
    size_ += trimmed_size(value);
  }
  // Appends the value's bytes as they are in memory.
  template <class T>
  void append_fixed(T value) {
    store(extend(sizeof value), value);
  }

  // Replaces the `count` bytes at `offset` with `bytes`, which must not lie in this buffer.
  void splice(size_t offset, size_t count, Bytes bytes);

  // Shortens the contents and keeps the memory. `size` must not exceed size().
  void truncate(size_t size) { size_ = size; }
  void clear() { size_ = 0; }

  // Empties the buffer and frees its memory.
  void release();

  // Makes the buffer take its memory from `space` from now on. The buffer must have no heap memory yet.
  void live_in(Space& space) { space_ = &space; }
  bool is_on_disk() const { return space_ != nullptr && space_->is_on_disk(); }
  void drop_resident_pages() {
    if (space_ != nullptr) space_->drop_resident_pages();
  }

  // Exchanges the two buffers' contents and spaces. Neither buffer may be a Scratch.
  void swap(Buffer& other) noexcept;

 protected:
  // Makes the buffer use memory that it does not own.
  void borrow(char* space, size_t capacity) {
    data_ = space;
    capacity_ = capacity;
  }

 private:
  // Makes room for `count` more bytes than the buffer holds.
  void grow(size_t count);

  char* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
  Space* space_ = nullptr;
  // This is true if the buffer allocated `data_` itself, and so must free it.
  bool on_heap_ = false;
};

// A Scratch is a buffer that starts on the stack, so that ordinary values are decoded without an allocation.
class Scratch : public Buffer {
 public:
  Scratch() { borrow(stack_.data(), stack_.size()); }

 private:
  alignas(uint64_t) std::array<char, 4352> stack_;
};

}  // namespace sardine
