#pragma once

#include "base/buffer.h"

namespace sardine::rdb {

// Builds a listpack. Only streams need one, since a dump can hold them in no other way.
class ListpackWriter {
 public:
  // `version` is the dump's, which decides how some sizes are written.
  explicit ListpackWriter(int version) : version_(version) { bytes_.append_zeros(kHeaderBytes); }

  void add(int64_t value);
  // Adds a string, or the integer that it spells.
  void add(Bytes text);
  void add_count(uint64_t count) { add(static_cast<int64_t>(count)); }

  // Adds a string whose bytes the caller will write itself. Returns the offset at which they belong in the result of
  // finish().
  size_t add_deferred(size_t size);

  // Returns the size so far, without the bytes that the caller will write.
  size_t size() const { return bytes_.size(); }
  // Returns the listpack, after which nothing more can be added. The result leaves out the bytes that the caller will
  // write, though its header counts them. The view is good for as long as the writer.
  Bytes finish();

 private:
  static constexpr size_t kHeaderBytes = 6;

  // Writes the header of a string of this size.
  void begin_string(size_t size);
  // Ends the element that began at offset `start` by writing its size. That includes the `deferred_size` bytes that the
  // caller will write.
  void end_element(size_t start, size_t deferred_size = 0);

  int version_;
  Scratch bytes_;
  size_t count_ = 0;
  // This is the total size of the strings that the caller will write.
  size_t deferred_bytes_ = 0;
};

}  // namespace sardine::rdb
