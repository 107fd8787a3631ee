// Distinct integers in order, Elias-Fano coded: about two bits each more than the logarithm of their mean gap, and
// searched without being unpacked.
//
//   varint count | width | varint zigzag(base) | the low `width` bits of each | the gaps between their high parts
//
// A gap is in unary: that many zero bits, then a one. The first counts from `base`. No integers take no bytes.
#pragma once

#include <span>
#include <vector>

#include "base/function_ref.h"
#include "types/set/bit_string.h"

namespace sardine {

// A view. What changes it appends the new run to `out`.
class IntegerRun {
 public:
  IntegerRun() = default;
  explicit IntegerRun(Bytes bytes) : bytes_(bytes) {
    if (bytes.empty()) return;
    ByteReader reader(bytes);
    count_ = reader.varint();
    width_ = reader.byte();
    base_ = unzigzag(reader.varint());
    bits_ = BitView(reader.rest());
  }

  static void pack(std::span<const int64_t> sorted, Buffer& out);

  Bytes bytes() const { return bytes_; }
  size_t size() const { return count_; }

  struct Place {
    size_t index;  // How many are less.
    bool found;
  };
  Place find(int64_t value) const;
  int64_t at(size_t index) const;

  // The visitor returns whether to go on, and so does this.
  bool for_each(size_t first, FunctionRef<bool(int64_t)> visit) const;
  void unpack(std::vector<int64_t>& out) const;

  // `index` is where find() says that the value belongs.
  void insert(size_t index, int64_t value, Buffer& out) const;
  void erase(size_t index, Buffer& out) const;

 private:
  size_t gaps_start() const { return count_ * width_; }
  size_t last_high() const { return bits_.end() - gaps_start() - count_; }
  uint64_t high_of(int64_t value) const {
    return static_cast<uint64_t>(value >> width_) - static_cast<uint64_t>(base_);
  }
  uint64_t low_at(size_t index) const { return bits_.read(index * width_, width_); }
  size_t one_at(size_t index) const { return bits_.select(true, gaps_start(), index); }
  int64_t value_at(size_t index, size_t one) const;

  Bytes bytes_;
  size_t count_ = 0;
  size_t width_ = 0;
  int64_t base_ = 0;
  BitView bits_;
};

}  // namespace sardine
