// A phrase is free text, coded as tokens:
//
//   short:  the count of tokens, a codeword for each
//   long:   the count of tokens, each segment's size in bits and in bytes of text, a codeword for each token
//
// A long phrase has segments of equally many tokens, and then a few tokens more. Several segments are decoded side by
// side, since a codeword must otherwise wait for the one before it. A reader of part of the text skips the others.
#pragma once

#include "codec/grammar/coding.h"
#include "codec/tokens/token_model.h"

namespace sardine::grammar {

// Holds a codeword for every token of a vocabulary.
struct TokenCode {
  size_t memory_bytes() const { return sizeof *this + code.memory_bytes() + share_of_memory(tokens); }

  std::shared_ptr<const TokenModel> tokens;
  PrefixCode code;
};

// Codes phrases. It has its own code for how long they are.
class Phrases {
 public:
  // Returns the symbol that stands for this count of tokens.
  static size_t symbol_of(size_t count);

  // `count_weights` says how often each such symbol is expected. `tokens` must outlive this object.
  Phrases(const TokenCode& tokens, std::vector<uint32_t> count_weights);

  // The text must be padded.
  void write(Bytes text, CodeWriter& code) const;
  Cursor read(Cursor at, Decoder& decoder) const;

  size_t memory_bytes() const { return counts_.memory_bytes(); }

 private:
  size_t read_count(BitReader& bits, Decoder& decoder) const;
  // `tokens` has two bytes for each token.
  void write_segment_sizes(Bytes tokens, CodeWriter& code) const;
  // These print tokens, for which there must be room.
  Cursor read_tokens(size_t count, Cursor at) const;
  Cursor read_side_by_side(size_t tokens_each, BitReader sizes, Cursor at) const;
  // Reads all the segments of a long phrase.
  Cursor read_segments(size_t count, Cursor at, Decoder& decoder) const;

  const TokenModel& tokens_;
  const PrefixCode& code_;
  size_t max_symbol_;  // It stands for any larger count too.
  PrefixCode counts_;
};

}  // namespace sardine::grammar
