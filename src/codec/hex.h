// These functions convert sixteen hex digits at a time. The first digit is the lowest four bits of a word.
#pragma once

#include "base/lanes.h"

namespace sardine::hex {

// Returns the digits. `ten` is the digit after 9: 'a' or 'A'.
inline lanes::Bytes16 print(uint64_t nibbles, char ten) {
  using Halves = uint64_t __attribute__((vector_size(16)));
  const auto low = std::bit_cast<lanes::Bytes16>(Halves{nibbles, 0});
  const auto high = std::bit_cast<lanes::Bytes16>(Halves{nibbles, 0} >> 4);
  const lanes::Bytes16 values =
      __builtin_shufflevector(low, high, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23) & 0x0F;
  const auto is_letter = std::bit_cast<lanes::Bytes16>(std::bit_cast<lanes::Mask16>(values) > 9);
  return values + '0' + (is_letter & static_cast<uint8_t>(ten - '9' - 1));
}

// Undoes print(), for sixteen bytes. A byte that is not a hex digit gives some value, so print the result to check it.
inline uint64_t parse(const char* digits) {
  using Bytes8 = uint8_t __attribute__((vector_size(8)));
  const auto chars = load<lanes::Bytes16>(digits);
  const auto is_letter = std::bit_cast<lanes::Bytes16>(std::bit_cast<lanes::Mask16>(chars) > '9');
  const auto pairs = std::bit_cast<lanes::Words8>((chars + (is_letter & 9)) & 0x0F);
  return std::bit_cast<uint64_t>(__builtin_convertvector(pairs | pairs >> 4, Bytes8));
}

}  // namespace sardine::hex
