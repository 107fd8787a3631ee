#pragma once

#include "base/buffer.h"

namespace sardine::rdb {

// Makes a listpack, for the one type that a dump can hold in no other way.
class ListpackWriter {
 public:
  explicit ListpackWriter(int version) : version_(version) { bytes_.append_zeros(kHeaderBytes); }

  void add(int64_t value);
  void add(Bytes text);
  void add_count(uint64_t count) { add(static_cast<int64_t>(count)); }

  // Adds a string whose bytes the caller will write itself, and returns where they belong in what finish() gives.
  size_t add_gap(size_t size);

  size_t size() const { return bytes_.size(); }
  // Nothing more can be added. The result leaves out the gaps, though its header counts them.
  Bytes finish();

 private:
  static constexpr size_t kHeaderBytes = 6;

  void begin_string(size_t size);
  void end_element(size_t start, size_t gap_size = 0);

  int version_;
  Scratch bytes_;
  size_t count_ = 0;
  size_t gap_bytes_ = 0;
};

}  // namespace sardine::rdb
