// The little vector arithmetic that pages need. The compiler's vectors become SSE2 or NEON, which every x86-64 and
// arm64 has.
#pragma once

#include <array>

#include "base/bytes.h"

namespace sardine::lanes {

using Bytes16 = uint8_t __attribute__((vector_size(16)));
using Words8 = uint16_t __attribute__((vector_size(16)));
using WordMask = int16_t __attribute__((vector_size(16)));

// 0xFF in the byte of each lane that is set.
inline uint64_t to_bytes(WordMask mask) {
  using ByteMask = int8_t __attribute__((vector_size(8)));
  return std::bit_cast<uint64_t>(__builtin_convertvector(mask, ByteMask));
}

// The total must fit 16 bits.
inline size_t sum(Words8 words) {
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(words);
  return (halves[0] + halves[1]) * 0x0001000100010001 >> 48;
}

// Adds up the first `count` of 32 readable bytes.
inline size_t sum_bytes(const char* bytes, size_t count) {
  constexpr Bytes16 kLaneNumbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  Words8 total{};
  for (const uint8_t first : {0, 16}) {
    const auto wanted = std::bit_cast<Bytes16>(kLaneNumbers + first < static_cast<uint8_t>(count));
    const auto pairs = std::bit_cast<Words8>(load<Bytes16>(bytes + first) & wanted);
    total += (pairs & 0xFF) + (pairs >> 8);
  }
  return sum(total);
}

// Baseline x86-64 has no instruction for this, and std::popcount then calls a library function.
inline size_t count_bits(uint32_t bits) {
  bits -= bits >> 1 & 0x55555555;
  bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
  return ((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

}  // namespace sardine::lanes
