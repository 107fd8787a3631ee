// This file is part of stored format version 1, which is frozen: no byte that it writes may change. It is deliberately
// separate from the server's token code in src/codec, which is free to change.
#pragma once

#include "pack/format_v1/token_model.h"

namespace sardine::pack {

// Codes text as tokens under a canonical Huffman code. The bits are packed from the highest down, and the last byte is
// padded with ones.
class HuffmanTokens {
 public:
  // Builds the code, giving shorter codewords to the tokens that the sampled texts in `items` use more often.
  HuffmanTokens(TokenModel tokens, std::span<const Bytes> items);

  // Reads what write() has stored. Throws Error if the bytes are damaged or of an unknown version.
  explicit HuffmanTokens(CheckedReader& stored);
  // Appends the stored form: the TokenModel, and then each token's code and the length of its codeword, from the
  // shortest codeword to the longest.
  void write(Buffer& out) const;

  // Appends the coded text. If that would be no shorter than the text, it appends nothing and returns false.
  bool encode(Bytes text, Buffer& out) const;
  // Appends the text that encode() was given.
  void decode(Bytes coded, Buffer& out) const;
  size_t memory_bytes() const;

 private:
  // No codeword is longer than this.
  static constexpr size_t kMaxBits = 24;

  struct Codeword {
    uint32_t bits : kMaxBits;
    uint32_t length : 8;
  };

  // Describes the codewords of one length. They are consecutive numbers, and all come after the shorter codewords.
  struct Tier {
    uint32_t end = 0;   // The first codeword past the tier, left-aligned in kMaxBits bits.
    uint32_t base = 0;  // A codeword minus its token's rank.
  };

  // Fills in the tables from the codewords' lengths, which are listed from the last rank to the first. A token's rank
  // is its index in `by_rank_`.
  void assign_codewords(std::span<const uint8_t> lengths);

  TokenModel tokens_;
  std::vector<Codeword> codewords_;  // The codeword for each token's code.
  std::vector<uint16_t> by_rank_;    // The tokens' codes, most used first.
  // This is indexed by the codewords' length in bits.
  std::array<Tier, kMaxBits + 1> tiers_{};
  std::array<uint8_t, 1024> least_length_{};  // The shortest possible codeword length, by the first ten bits.
};

}  // namespace sardine::pack
