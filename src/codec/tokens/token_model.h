#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/buffer.h"

namespace sardine {

// Holds a copy of one substring of at most kMaxBytes, padded with zeros.
struct Token {
  static constexpr size_t kMaxBytes = 16;

  Token() = default;
  explicit Token(Bytes text) : size(static_cast<uint8_t>(text.size())) { copy_bytes(bytes.data(), text); }

  Bytes view() const { return {bytes.data(), size}; }

  std::array<char, kMaxBytes> bytes{};
  uint8_t size = 0;
};

// Splits text into learned substrings, called tokens, each of which has a number called its code. The first 256 tokens
// are the single bytes, so any text can be split.
class TokenModel {
 public:
  static constexpr size_t kSingleBytes = 256;
  static constexpr size_t kMinCodes = 512;
  static constexpr size_t kMaxCodes = 4096;
  static constexpr size_t kBytesPerCode = 26;

  // The tokens must be distinct, two bytes or longer, and best first. A token is left out if the perfect hash finds no
  // code for it, which is rare.
  explicit TokenModel(std::span<const Token> tokens);

  size_t memory_bytes() const { return sizeof *this + code_count() * kBytesPerCode; }

  size_t code_count() const { return sizes_.size(); }
  // Returns the code's text, which is empty if the code is unused. The view points into the model, and Token::kMaxBytes
  // may be read from its start, whatever its size.
  Bytes token(size_t code) const { return {reinterpret_cast<const char*>(&words_[code]), sizes_[code]}; }

  // Appends the codes of the text, in tokens of at most `max_bytes`.
  void parse(Bytes text, size_t max_bytes, std::vector<uint16_t>& codes) const;

  // Writes the codes of text that can be read Token::kMaxBytes past its end, two bytes each, and returns their end.
  char* parse_padded(Bytes text, char* codes) const;

  // Holds a token's bytes, padded with zeros to 16.
  struct Words {
    uint64_t low;
    uint64_t high;
  };
  // Prints tokens. It is good for as long as the model is.
  struct Table {
    // Prints the token and returns its end. It overwrites Token::kMaxBytes.
    char* print(size_t code, char* to) const {
      store(to, words[code]);
      return to + sizes[code];
    }

    const Words* words;
    const uint8_t* sizes;
  };
  Table table() const { return {words_.data(), sizes_.data()}; }

 private:
  // Describes the token that a text starts with.
  struct Match {
    uint32_t code;
    uint32_t size;
  };

  // A Matcher splits text into tokens.
  struct Matcher;

  explicit TokenModel(unsigned code_bits);

  static uint64_t hash_of(Words words, size_t size);
  // Returns the index in `shifts_` for a token with this hash. `code_mask` is code_count() - 1.
  static size_t bucket_of(uint64_t hash, size_t code_mask) { return hash >> 40 & code_mask >> 1; }
  // Returns the index in `size_hints_` for the first `prefix` bytes of `words`.
  static size_t hint_slot(Words words, size_t prefix, size_t code_mask);
  // Builds the perfect hash, and so gives the tokens their codes.
  void place(std::span<const Token> tokens);
  // Stores the token under this code, and notes its size in `size_hints_`.
  void add(const Token& token, size_t code);

  // These two hold each code's text and the size of that text.
  std::vector<Words> words_;
  std::vector<uint8_t> sizes_;
  // These make a perfect hash, in which a token's code is its hash XORed with the shift of its bucket. So no table is
  // needed to map text to codes.
  std::vector<uint16_t> shifts_;
  // This is indexed by the hash of a prefix, and has a bit for each size of token that starts with the prefix. It says
  // which sizes are worth trying.
  std::vector<uint16_t> size_hints_;
};

}  // namespace sardine
