#pragma once

#include <array>

#include "base/bytes.h"

namespace sardine {

// Represents a number as its digits times ten to the power of `last_place`.
struct Decimal {
  Bytes digits() const { return {space.data(), size}; }

  std::array<char, 24> space{};
  size_t size = 0;
  int last_place = 0;
};

// Returns digits that read back as `value`, which must be finite and above zero. The method is Loitsch's Grisu2, as in
// Redis. Newer methods choose other last digits for a few numbers, and clients would see that.
Decimal to_decimal(double value);

}  // namespace sardine
