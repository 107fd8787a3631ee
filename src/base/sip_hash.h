// SipHash-1-3, by Aumasson and Bernstein, is a hash under a secret, so that nobody can choose texts that collide. Every
// command hashes a key, and libsodium has only the slower SipHash-2-4.
#pragma once

#include <array>

#include "base/bytes.h"

namespace sardine {

using HashSecret = std::array<uint8_t, 16>;

// Describes up to four bytes of a text that are to be XORed with `bits`, from the offset `at` on.
struct FlippedBytes {
  size_t at = 0;
  uint32_t bits = 0;
};

// Returns the hash that the text would have with those bytes flipped.
inline uint64_t sip_hash(const HashSecret& secret, Bytes text, FlippedBytes flipped = {}) {
  const auto [low_secret, high_secret] = std::bit_cast<std::array<uint64_t, 2>>(secret);
  uint64_t v0 = low_secret ^ 0x736F6D6570736575;
  uint64_t v1 = high_secret ^ 0x646F72616E646F6D;
  uint64_t v2 = low_secret ^ 0x6C7967656E657261;
  uint64_t v3 = high_secret ^ 0x7465646279746573;
  const auto round = [&]() __attribute__((always_inline)) {
    v0 += v1;
    v2 += v3;
    v1 = std::rotl(v1, 13) ^ v0;
    v3 = std::rotl(v3, 16) ^ v2;
    v0 = std::rotl(v0, 32) + v3;
    v2 += v1;
    v1 = std::rotl(v1, 17) ^ v2;
    v3 = std::rotl(v3, 21) ^ v0;
    v2 = std::rotl(v2, 32);
  };
  // The flipped bytes may straddle two words.
  const size_t flipped_word = flipped.at / 8;
  const uint64_t flips = uint64_t{flipped.bits} << 8 * (flipped.at % 8);
  const uint64_t later_flips = uint64_t{flipped.bits} >> 8 >> (56 - 8 * (flipped.at % 8));
  const auto absorb = [&](size_t index, uint64_t word) __attribute__((always_inline)) {
    word ^= (flips & (0 - uint64_t{index == flipped_word})) | (later_flips & (0 - uint64_t{index == flipped_word + 1}));
    v3 ^= word;
    round();
    v0 ^= word;
  };

  const size_t whole_words = text.size() / 8;
  for (size_t index = 0; index < whole_words; ++index) absorb(index, load<uint64_t>(text.data() + 8 * index));
  const uint64_t last_bytes =
      whole_words == 0 ? read_trimmed(text) : load<uint64_t>(text.end() - 8) >> 8 >> (56 - 8 * (text.size() % 8));
  absorb(whole_words, last_bytes | text.size() << 56);
  v2 ^= 0xFF;
  round();
  round();
  round();
  return v0 ^ v1 ^ v2 ^ v3;
}

}  // namespace sardine
