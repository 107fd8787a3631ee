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

// Returns the 16 bytes from `offset` on, or all the text and then zeros if it is shorter than that. It reads nothing
// outside the text.
inline Bytes16 load_padded(Bytes text, size_t offset) {
  using Halves = uint64_t __attribute__((vector_size(16)));
  const size_t size = text.size();
  if (size >= sizeof(Bytes16)) return load<Bytes16>(text.data() + offset);
  if (size <= sizeof(uint64_t)) return std::bit_cast<Bytes16>(Halves{read_trimmed(text), 0});
  const uint64_t high = load<uint64_t>(text.end() - sizeof(uint64_t)) >> 8 * (sizeof(Bytes16) - size);
  return std::bit_cast<Bytes16>(Halves{load<uint64_t>(text.data()), high});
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

// Adds up the bytes of a vector.
inline size_t sum(Bytes16 bytes) {
  const auto pairs = std::bit_cast<Words8>(bytes);
  return sum((pairs & 0xFF) + (pairs >> 8));
}

inline constexpr Bytes16 kLaneNumbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
// The functions below may read this many bytes past those that they are given.
inline constexpr size_t kOverread = 32;

// Returns the 16 bytes from `offset` on, with zeros in place of those from `count` on. `count` must be at most 32.
inline Bytes16 load_within(const char* bytes, uint8_t offset, size_t count) {
  return load<Bytes16>(bytes + offset) & std::bit_cast<Bytes16>(kLaneNumbers + offset < static_cast<uint8_t>(count));
}

// Adds up the first `count` bytes.
inline size_t sum_bytes(const char* bytes, size_t count) {
  size_t total = 0;
  for (; count > 32; count -= 32, bytes += 32) total += sum(load<Bytes16>(bytes)) + sum(load<Bytes16>(bytes + 16));
  const auto low = std::bit_cast<Words8>(load_within(bytes, 0, count));
  const auto high = std::bit_cast<Words8>(load_within(bytes, 16, count));
  return total + sum((low & 0xFF) + (low >> 8) + (high & 0xFF) + (high >> 8));
}

// Returns how many of the bytes are below `limit`. They must be in rising order, and at most 32.
inline size_t count_below(Bytes sorted, uint8_t limit) {
  const uint32_t at_least =
      to_bits(load<Bytes16>(sorted.data()) >= limit) | to_bits(load<Bytes16>(sorted.data() + 16) >= limit) << 16;
  return static_cast<size_t>(std::countr_zero(at_least | uint64_t{1} << sorted.size()));
}

// Counts the set bits. Baseline x86-64 has no instruction for that, so std::popcount would call a library function.
inline size_t count_bits(uint32_t bits) {
  bits -= bits >> 1 & 0x55555555;
  bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
  return ((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

// Counts the set bits among the first `count`, which must be below 256.
inline size_t count_bits(const char* bytes, size_t count) {
  const auto in_nibbles = [&](uint8_t offset) {
    auto bits = std::bit_cast<Words8>(load_within(bytes, offset, count / 8));
    bits -= bits >> 1 & 0x5555;
    return (bits & 0x3333) + (bits >> 2 & 0x3333);
  };
  const Words8 nibbles = in_nibbles(0) + in_nibbles(16);
  const Words8 in_bytes = (nibbles & 0x0F0F) + (nibbles >> 4 & 0x0F0F);
  return sum(std::bit_cast<Bytes16>(in_bytes)) + count_bits(load<uint8_t>(bytes + count / 8) & ((1U << count % 8) - 1));
}

}  // namespace sardine::lanes
