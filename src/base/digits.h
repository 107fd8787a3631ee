// These functions convert eight decimal digits at a time, in one 64-bit word.
#pragma once

#include <array>
#include <optional>

#include "base/bytes.h"

namespace sardine::digits {

inline constexpr size_t kAtOnce = 8;
inline constexpr uint64_t kGroup = 100'000'000;
inline constexpr uint64_t kZeros = 0x3030303030303030;

// Returns the digits of a number below kGroup, one in each byte, with the first lowest. It splits the digits in half
// three times, in all lanes at once, so there is no branch to mispredict.
inline uint64_t split(uint64_t value) {
  const uint64_t fours = value / 10'000 | (value % 10'000) << 32;
  const uint64_t high_twos = fours * 10'486 >> 20 & 0x0000007F0000007F;
  const uint64_t twos = high_twos | (fours - 100 * high_twos) << 16;
  const uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000F;
  return tens | (twos - 10 * tens) << 8;
}

// Prints a number below kGroup, and returns its end. It overwrites eight bytes.
inline char* print_group(char* to, uint64_t value) {
  const uint64_t all = split(value);
  const int zeros = std::countr_zero(all | uint64_t{1} << 56) / 8;
  store(to, (all | kZeros) >> (8 * zeros));
  return to + kAtOnce - zeros;
}

// Returns how many digits the number has.
inline size_t count(uint64_t value) {
  static constexpr auto kPowersOfTen = [] {
    std::array<uint64_t, 20> powers = {1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
    return powers;
  }();
  // 1233 / 4096 is just over the logarithm of 2.
  const size_t at_least = static_cast<size_t>(std::bit_width(value | 1)) * 1233 >> 12;
  return at_least + ((value | 1) >= kPowersOfTen[at_least] ? 1 : 0);
}

// Prints a number that is not below kGroup, and returns its end.
char* print_groups(char* to, uint64_t value);

// Prints any number, and returns its end. It overwrites at least eight bytes.
inline char* print(char* to, uint64_t value) {
  return value < kGroup ? print_group(to, value) : print_groups(to, value);
}

// Returns the number that the low one to eight bytes of the word make, or nothing if one is not a digit.
inline std::optional<uint64_t> parse_word(uint64_t word, size_t size) {
  uint64_t all = (word ^ kZeros) << (8 * (kAtOnce - size));
  if (((all | (all + 0x0606060606060606)) & 0xF0F0F0F0F0F0F0F0) != 0) return std::nullopt;
  all = (all * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
  all = (all * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
  return (all * (uint64_t{10'000} << 32 | 1)) >> 32;
}

// Does the same for the front of the text, of which it reads eight bytes.
inline std::optional<uint64_t> parse_group(const char* text, size_t size) {
  return parse_word(load<uint64_t>(text), size);
}

inline constexpr size_t kMaxParsed = 2 * kAtOnce;

// Does the same for one to kMaxParsed digits.
inline std::optional<uint64_t> parse(Bytes text) {
  if (text.size() <= kAtOnce) return parse_group(text.data(), text.size());
  const std::optional<uint64_t> high = parse_group(text.data(), text.size() - kAtOnce);
  const std::optional<uint64_t> low = parse_group(&text[text.size() - kAtOnce], kAtOnce);
  return high && low ? std::optional(*high * kGroup + *low) : std::nullopt;
}

// Does what parse() does, without reading past the text.
inline std::optional<uint64_t> parse_unpadded(Bytes text) {
  return text.size() < kAtOnce ? parse_word(read_trimmed(text), text.size()) : parse(text);
}

}  // namespace sardine::digits
