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
  class Source {
   public:
    virtual ~Source() = default;

    // Returns how many bytes it gave, and 0 at the end.
    virtual size_t read(std::span<char> into) = 0;
  };

  static constexpr size_t kPieceBytes = size_t{64} * 1024;

  explicit Input(Source& source) : source_(&source) {}
  explicit Input(Bytes all) : rest_(all), summed_until_(all.data()), read_bytes_(all.size()) {}

  // Makes the buffers that hold whole commands or elements, here and in readers of this input, spill past a budget.
  // Call it before any reading.
  void spill_within(BufferBudget& budget) {
    budget_ = &budget;
    place(window_);
  }
  // For a reader's buffer that has no memory yet. It must not outlive this.
  void place(Buffer& buffer) {
    if (budget_ != nullptr) buffer.live_in(spaces_.emplace_back(*budget_));
  }

  void limit_strings(size_t bytes) { max_string_bytes_ = bytes; }

  // A view is good until the next call.
  Bytes take(size_t count) {
    const Bytes taken = peek(count);
    rest_.remove_prefix(count);
    return taken;
  }
  uint8_t byte() { return byte_at(take(1), 0); }
  template <class T>
  T fixed() {
    return load<T>(take(sizeof(T)).data());
  }
  uint64_t length() { return length_after(byte()); }

  // Replaces the buffer's contents with a string, and returns them.
  Bytes string(Buffer& into);
  // Gives at least one piece. All but the last are kPieceBytes long.
  void string_in_pieces(FunctionRef<void(Bytes piece)> visit);

  uint64_t offset() const { return read_bytes_ - rest_.size(); }
  // Of all that has been taken.
  uint64_t checksum();

  // For what follows a dump in the same file.
  Bytes buffered() const { return rest_; }
  bool read_more();
  bool at_end() { return rest_.empty() && !read_more(); }

 private:
  Bytes peek(size_t count) {
    if (rest_.size() < count) wait_for(count);
    return {rest_.data(), count};
  }
  void wait_for(size_t count);
  uint64_t length_after(uint8_t first);
  size_t checked_size(uint64_t size) const;
  // These call `drain` whenever the buffer has grown by a piece.
  void read_string(Buffer& into, FunctionRef<void()> drain);
  void expand(Buffer& into, FunctionRef<void()> drain);

  Source* source_ = nullptr;
  BufferBudget* budget_ = nullptr;
  std::list<SpillingSpace> spaces_;
  Buffer window_;
  Bytes rest_;
  const char* summed_until_ = nullptr;
  uint64_t checksum_ = 0;
  uint64_t read_bytes_ = 0;
  size_t max_string_bytes_ = SIZE_MAX;
};

}  // namespace sardine::rdb
