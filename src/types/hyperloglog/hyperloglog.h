// A HyperLogLog is a string in Redis's format:
//
//   "HYLL", 0 for dense or 1 for sparse, 3 unused bytes, the last estimate in 8 bytes, the registers
//
// The estimate's top bit is set when it is out of date.
#pragma once

#include "types/hyperloglog/registers.h"
#include "types/string/string.h"

namespace sardine {

// This is a handle on a string that holds a HyperLogLog. If make_dense(), raise() or merge_into() finds the registers
// corrupt, it returns false or nothing and leaves the string unchanged.
class HyperLogLog : public String {
 public:
  using String::String;

  // Returns whether the header is valid, which the other functions assume. The string must be present.
  bool has_header() const;
  bool is_dense() const;
  // Returns the bytes after the header. The view is good for as long as one from read() would be.
  Bytes body(Buffer& scratch) const;

  // Replaces the string with a sparse HyperLogLog whose registers are all zero.
  void make_empty();
  // Converts to the dense form and returns true. If the registers are corrupt, it returns false instead.
  bool make_dense();
  // Raises each observed register to its rank, and returns how many times a register rose. It converts to the dense
  // form if necessary, and does not touch the stored estimate.
  std::optional<size_t> raise(std::span<const hll::Observation> observed);
  // Replaces the registers with these, in the dense form. The stored estimate is not touched.
  void assign_dense(const hll::Registers& registers);
  // Raises each of `registers` to at least its value here. On failure, some may have been raised already.
  bool merge_into(hll::Registers& registers) const;

  // Returns the estimate that is stored in the header, or nothing if it is out of date.
  std::optional<uint64_t> remembered_estimate() const;
  void remember_estimate(uint64_t estimate);
  // Marks the stored estimate as out of date.
  void forget_estimate();

 private:
  uint8_t byte(size_t offset) const;
  // These two implement raise(): the first for the sparse form, and the second for a few registers of the dense form.
  std::optional<size_t> raise_sparse(std::span<const hll::Observation> observed);
  size_t raise_in_place(std::span<const hll::Observation> observed);
  // Replaces the whole string with `text`, and leaves it uncompressed.
  void overwrite(Bytes text);
};

}  // namespace sardine
