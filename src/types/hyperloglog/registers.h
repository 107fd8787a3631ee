// Defines a HyperLogLog's registers, how an element changes them, and how they give an estimate. The constants must
// match Redis's, because clients copy these strings between servers.
#pragma once

#include <array>

#include "base/bytes.h"

namespace sardine::hll {

inline constexpr int kIndexBits = 14;
inline constexpr size_t kRegisterCount = size_t{1} << kIndexBits;

using Registers = std::array<uint8_t, kRegisterCount>;

// Says what adding an element does: the register at `index` must rise to at least the value `rank`.
struct Observation {
  uint16_t index;
  uint8_t rank;
};

// Hashes an element to its register and rank.
Observation observe(Bytes element);
// Returns the estimated number of distinct elements.
uint64_t estimate(const Registers& registers);

// The dense form has six bits for each register, lowest bits first.
inline constexpr size_t kDenseBytes = kRegisterCount * 6 / 8;
// Writes kDenseBytes bytes to `dense`.
void pack_dense(const Registers& registers, char* dense);
// Raises each register to at least its value in `dense`.
void merge_dense(Bytes dense, Registers& registers);

// Locates one register in the dense form. The register lies within the two bytes at offset().
class DenseSlot {
 public:
  explicit DenseSlot(size_t index)
      : offset_(std::min(index * 6 / 8, kDenseBytes - 2)), shift_(index * 6 - offset_ * 8) {}

  size_t offset() const { return offset_; }
  // Raises the register to `rank`, and returns whether it was lower. `bytes` points to the two bytes at offset().
  bool raise(char* bytes, uint8_t rank) const {
    const auto bits = load<uint16_t>(bytes);
    const unsigned old = bits >> shift_ & 63U;
    if (old < rank) store(bytes, static_cast<uint16_t>(bits ^ (old ^ rank) << shift_));
    return old < rank;
  }

 private:
  size_t offset_;
  // This is the position of the register's lowest bit within the two bytes.
  size_t shift_;
};

}  // namespace sardine::hll
