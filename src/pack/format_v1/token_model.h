// This file is part of stored format version 1, which is frozen: no byte that it writes may change. It is deliberately
// separate from the server's token code in src/codec, which is free to change.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "pack/format_v1/checked_reader.h"

namespace sardine::pack {

// Holds a substring of at most kMaxBytes bytes, padded with zeros.
struct Token {
  static constexpr size_t kMaxBytes = 16;

  Token() = default;
  explicit Token(Bytes text) : size(static_cast<uint8_t>(text.size())) { copy_bytes(bytes.data(), text); }

  Bytes view() const { return {bytes.data(), size}; }

  std::array<char, kMaxBytes> bytes{};
  uint8_t size = 0;
};

// Holds a set of learned substrings, called tokens, each with a code from 0 up. The first 256 are the single bytes, so
// any text can be split into tokens.
class TokenModel {
 public:
  static constexpr size_t kSingleBytes = 256;
  static constexpr size_t kMinCodes = 512;
  static constexpr size_t kMaxCodes = 4096;
  static constexpr size_t kBytesPerCode = 26;  // The memory that the tables take for each code.

  // Builds a model from distinct tokens of two bytes or more, listed best first. A token for which the perfect hash has
  // no free code is left out, which happens now and then.
  explicit TokenModel(std::span<const Token> tokens);

  // Reads what write() has stored. Throws Error if the bytes are damaged or of an unknown version.
  explicit TokenModel(CheckedReader& stored);
  // Appends the stored form: the number of bits in a code, then the token of each code from 256 up, preceded by its
  // size, and then the perfect hash's table, `shifts_`.
  void write(Buffer& out) const;

  size_t memory_bytes() const { return sizeof *this + code_count() * kBytesPerCode; }

  size_t code_count() const { return sizes_.size(); }
  // Returns the token with this code, which is empty if the code is unused. The view points into the model, and
  // Token::kMaxBytes may be read from its start, whatever its size.
  Bytes token(size_t code) const { return {reinterpret_cast<const char*>(&words_[code]), sizes_[code]}; }

  // Splits the text into tokens of at most `max_bytes`, taking the longest match each time, and appends their codes.
  void parse(Bytes text, size_t max_bytes, std::vector<uint16_t>& codes) const;

 private:
  // Holds up to 16 bytes of text, padded with zeros.
  struct Words {
    uint64_t low;
    uint64_t high;
  };

  // Holds the code and the size in bytes of a token that was found in the text.
  struct Match {
    uint32_t code;
    uint32_t size;
  };

  // Finds the longest token at each place in a text, for parse().
  struct Matcher;

  // Makes a model that has room for 2^code_bits codes, and holds only the single bytes.
  explicit TokenModel(unsigned code_bits);

  static uint64_t hash_of(Words words, size_t size);
  // Returns the index in `shifts_` for a token's hash. `code_mask` is the number of codes minus one.
  static size_t bucket_of(uint64_t hash, size_t code_mask) { return hash >> 40 & code_mask >> 1; }
  // Returns the index in `size_hints_` for the first `prefix` bytes of the text.
  static size_t hint_slot(Words words, size_t prefix, size_t code_mask);
  // Chooses the shifts, and adds each token under the code that they give it, if that code is free.
  void place(std::span<const Token> tokens);
  // Stores the token under this code, and notes its size in `size_hints_`.
  void add(const Token& token, size_t code);

  unsigned code_bits_;
  // These two hold each token's text and size, indexed by its code.
  std::vector<Words> words_;
  std::vector<uint8_t> sizes_;
  // The shifts define a perfect hash: a token's code is its hash, XORed with the shift of its bucket. So no table is
  // needed to map text to codes.
  std::vector<uint16_t> shifts_;
  // This is indexed by the hash of a prefix, and has a bit for each size of token that starts with that prefix. It says
  // which sizes are worth trying.
  std::vector<uint16_t> size_hints_;
};

}  // namespace sardine::pack
