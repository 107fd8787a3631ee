// An integer leaf holds distinct integers in order, in Elias-Fano coding. Each takes about two bits more than the
// logarithm of the mean difference between neighbours, and they can be searched without being unpacked.
//
//   varint count | width | varint zigzag(base) | the low `width` bits of each | the deltas between their high parts
//
// An integer's high part is what is left above its low bits. A delta is in unary: that many zero bits, then a one. The
// first delta counts from `base`. An empty leaf takes no bytes.
#pragma once

#include <span>
#include <vector>

#include "base/function_ref.h"
#include "simd/kernels.h"
#include "types/set/bit_string.h"

namespace sardine {

// Reads an integer leaf, whose bytes it does not own. An edit appends the new leaf to `out`, and keeps the old one.
class IntegerLeaf {
 public:
  IntegerLeaf() = default;
  explicit IntegerLeaf(Bytes bytes) : bytes_(bytes) {
    if (bytes.empty()) return;
    ByteReader reader(bytes);
    count_ = reader.varint();
    width_ = reader.byte();
    base_ = unzigzag(reader.varint());
    bits_ = BitView(reader.rest());
  }

  // Appends a leaf of these integers, which must be distinct and in rising order.
  static void pack(std::span<const int64_t> sorted, Buffer& out);

  Bytes bytes() const { return bytes_; }
  size_t size() const { return count_; }

  struct Place {
    size_t index;  // The number of integers that are less than the value.
    bool found;
  };
  // Returns the index that the value has, or would have if it were inserted.
  Place find(int64_t value) const;
  int64_t at(size_t index) const;

  // Visits the integers from index `first` on. Stops and returns false as soon as `visit` returns false.
  bool for_each(size_t first, FunctionRef<bool(int64_t)> visit) const;
  // Appends all the integers to `out`.
  void unpack(std::vector<int64_t>& out) const;

  // Does what simd::filter_sorted() does, with this leaf as the other integers.
  int64_t* filter(std::span<const int64_t> sorted, simd::Keep keep, int64_t* to) const;

  // `index` must be the one that find() returns for the value, which must not be present.
  void insert(size_t index, int64_t value, Buffer& out) const;
  void erase(size_t index, Buffer& out) const;

 private:
  // Returns the position in `bits_` at which the deltas begin.
  size_t deltas_start() const { return count_ * width_; }
  // These two return the high part, less the base, of the last integer and of `value`.
  size_t last_high() const { return bits_.end() - deltas_start() - count_; }
  uint64_t high_of(int64_t value) const {
    return static_cast<uint64_t>(value >> width_) - static_cast<uint64_t>(base_);
  }
  // Returns the low bits of the integer at `index`.
  uint64_t low_at(size_t index) const { return bits_.read(index * width_, width_); }
  // Returns the position of the one bit that ends the delta of the integer at `index`.
  size_t one_at(size_t index) const { return bits_.select(true, deltas_start(), index); }
  // Returns the integer at `index`. `one` must be one_at(index).
  int64_t value_at(size_t index, size_t one) const;

  Bytes bytes_;
  size_t count_ = 0;
  size_t width_ = 0;
  int64_t base_ = 0;
  BitView bits_;
};

}  // namespace sardine
