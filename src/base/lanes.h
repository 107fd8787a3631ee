// This file has the vector arithmetic for searching keys and table pages. The compiler's vectors become SSE2 or NEON,
// which every x86-64 and arm64 processor has.
#pragma once

#include <array>

#include "base/bytes.h"

namespace sardine::lanes {

using Bytes16 = uint8_t __attribute__((vector_size(16)));
using Words8 = uint16_t __attribute__((vector_size(16)));
using Mask16 = int8_t __attribute__((vector_size(16)));

// Returns a word in which bit i is set if lane i is. Each lane must be all ones or all zeros.
inline uint32_t to_bits(Mask16 mask) {
#ifdef __SSE2__
  using Chars = char __attribute__((vector_size(16)));
  return static_cast<uint32_t>(__builtin_ia32_pmovmskb128(std::bit_cast<Chars>(mask)));
#else
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(mask);
  const auto gather = [](uint64_t half) { return (half & 0x8040201008040201) * 0x0101010101010101 >> 56; };
  return static_cast<uint32_t>(gather(halves[0]) | gather(halves[1]) << 8);
#endif
}

// Reads 32 bytes, and returns those at even offsets.
inline Bytes16 even_bytes(const char* bytes) {
  return __builtin_shufflevector(load<Bytes16>(bytes), load<Bytes16>(bytes + 16), 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20,
                                 22, 24, 26, 28, 30);
}

// Adds up the lanes. The total must fit in 16 bits.
inline size_t sum(Words8 words) {
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(words);
  return (halves[0] + halves[1]) * 0x0001000100010001 >> 48;
}

// Adds up the first `count` bytes, which are at most 32. All 32 must be readable, whatever the count.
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

// Counts the set bits. Baseline x86-64 has no instruction for that, so std::popcount would call a library function.
inline size_t count_bits(uint32_t bits) {
  bits -= bits >> 1 & 0x55555555;
  bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
  return ((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

}  // namespace sardine::lanes
