// This model writes tokens in a canonical Huffman code, packed from the high bit down and padded with ones. The result
// is about a seventh smaller than with TokenModel's fixed-width codes, and takes several times as long to decode. That
// trade suits the short values in a row.
#pragma once

#include "codec/tokens/token_model.h"

namespace sardine {

class HuffmanTokens final : public TextModel {
 public:
  // Weighs the tokens by how often the items use them.
  HuffmanTokens(TokenModel tokens, std::span<const Bytes> items);

  bool encode(Bytes text, Buffer& out) const override;
  void decode(Bytes coded, Buffer& out) const override;
  size_t text_size(Bytes coded) const override;
  size_t memory_bytes() const override;

 private:
  static constexpr size_t kMaxBits = 24;

  struct Codeword {
    uint32_t bits : kMaxBits;
    uint32_t length : 8;
  };

  // A tier describes the codewords of one length. They are consecutive, and all come after the shorter ones. A token's
  // rank is its position when the tokens are sorted with the most used first.
  struct Tier {
    uint32_t end = 0;   // One past the last codeword, shifted up to kMaxBits bits.
    uint32_t base = 0;  // A codeword minus its token's rank.
  };

  // Gives each token a codeword of the given length. `lengths` is ordered from the last rank to the first.
  void assign_codewords(std::span<const uint8_t> lengths);

  TokenModel tokens_;
  std::vector<Codeword> codewords_;
  // This maps a token's rank to its code in `tokens_`.
  std::vector<uint16_t> by_rank_;
  std::array<Tier, kMaxBits + 1> tiers_{};
  std::array<uint8_t, 1024> least_length_{};  // The shortest codeword length for each ten-bit prefix.
};

}  // namespace sardine
