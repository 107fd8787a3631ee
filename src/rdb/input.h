#pragma once

#include <list>

#include "base/buffer.h"
#include "base/function_ref.h"
#include "base/spilling_space.h"
#include "rdb/format.h"

namespace sardine::rdb {

// Reads a dump's numbers and strings from bytes that cannot be trusted. Whatever is wrong throws Error, and memory is
// taken only in proportion to bytes that were really there.
class Input {
 public:
  // Supplies the bytes, usually from a file.
  class Source {
   public:
    virtual ~Source() = default;

    // Reads some bytes, and returns how many. Returns 0 at the end.
    virtual size_t read(std::span<char> into) = 0;
  };

  static constexpr size_t kPieceBytes = size_t{64} * 1024;

  // The source, or the bytes, must outlive the Input.
  explicit Input(Source& source) : source_(&source) {}
  explicit Input(Bytes all) : rest_(all), summed_until_(all.data()), read_bytes_(all.size()) {}

  // Makes the buffers that hold whole commands or elements, here and in readers of this input, spill to disk once the
  // budget is spent. Call it before any reading.
  void spill_within(BufferBudget& budget) {
    budget_ = &budget;
    place(window_);
  }
  // Lets a reader's buffer spill within that budget, if one was given. The buffer must have no memory yet, and must not
  // outlive the Input.
  void place(Buffer& buffer) {
    if (budget_ != nullptr) buffer.live_in(spaces_.emplace_back(*budget_));
  }

  // Makes a string that is longer than this an error.
  void limit_strings(size_t bytes) { max_string_bytes_ = bytes; }

  // Consumes and returns the next `count` bytes. The view is good until the next read.
  Bytes take(size_t count) {
    const Bytes taken = peek(count);
    rest_.remove_prefix(count);
    return taken;
  }
  uint8_t byte() { return byte_at(take(1), 0); }
  // Reads a number that is stored in sizeof(T) bytes, little-endian.
  template <class T>
  T fixed() {
    return load<T>(take(sizeof(T)).data());
  }
  // Reads a number in the dump's variable-size encoding of lengths.
  uint64_t length() { return length_after(byte()); }

  // Replaces the buffer's contents with a string, and returns them.
  Bytes string(Buffer& into);
  // Reads a string, and passes it to `visit` in one or more pieces. All but the last are kPieceBytes long.
  void string_in_pieces(FunctionRef<void(Bytes piece)> visit);

  // Returns how many bytes have been consumed.
  uint64_t offset() const { return read_bytes_ - rest_.size(); }
  // Returns the checksum of all the bytes that have been consumed.
  uint64_t checksum();
  // Calls `read`, and passes the bytes that it consumes to `copy`, in pieces.
  void copy_while(FunctionRef<void()> read, FunctionRef<void(Bytes piece)> copy);

  // Returns the bytes that have been read from the source but not consumed, such as commands that follow a dump in the
  // same file. The view is good until the next read.
  Bytes buffered() const { return rest_; }
  // Adds to buffered() from the source. Returns false at the end.
  bool read_more();
  bool at_end() { return rest_.empty() && !read_more(); }

 private:
  Bytes peek(size_t count) {
    if (rest_.size() < count) wait_for(count);
    return {rest_.data(), count};
  }
  // Reads from the source until `count` bytes are buffered. Throws Error if it ends first.
  void wait_for(size_t count);
  // Reads the rest of a length whose first byte has been consumed.
  uint64_t length_after(uint8_t first);
  // Returns the size, or throws Error if it is over the limit on strings.
  size_t checked_size(uint64_t size) const;
  // These append a string to the buffer: the first in any encoding, and the second from LZF. They call `drain` whenever
  // the buffer has grown by a piece.
  void read_string(Buffer& into, FunctionRef<void()> drain);
  void expand(Buffer& into, FunctionRef<void()> drain);

  Source* source_ = nullptr;
  BufferBudget* budget_ = nullptr;
  // Each buffer that was given to place() lives in one of these.
  std::list<SpillingSpace> spaces_;
  // These are the bytes that were last read from the source, and the part of them that has not been consumed.
  Buffer window_;
  Bytes rest_;
  // `checksum_` covers the bytes before this point.
  const char* summed_until_ = nullptr;
  uint64_t checksum_ = 0;
  const FunctionRef<void(Bytes)>* copy_ = nullptr;  // It gets the bytes as they are summed.
  uint64_t read_bytes_ = 0;
  size_t max_string_bytes_ = SIZE_MAX;
};

}  // namespace sardine::rdb
