#pragma once

#include <bit>
#include <cstdint>

namespace sardine::grammar {

// Returns the bits that it takes to choose one of so many things, to within 0.001. std::log2 would be exact, but would
// bring 200 KB of the maths library into memory.
inline double bits_of(double things) {
  constexpr int kFractionBits = 52;
  constexpr int64_t kBias = 1023;
  const int64_t exponent = (std::bit_cast<int64_t>(things) >> kFractionBits) - kBias;
  const auto fraction =
      std::bit_cast<double>(std::bit_cast<int64_t>(things) - exponent * (int64_t{1} << kFractionBits));
  // This is the start of the series for a logarithm in terms of the inverse hyperbolic tangent.
  const double ratio = (fraction - 1) / (fraction + 1);
  const double square = ratio * ratio;
  return static_cast<double>(exponent) + 2.8853900818 * ratio * (1 + square * (1.0 / 3 + square / 5));
}

}  // namespace sardine::grammar
