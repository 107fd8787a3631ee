#pragma once

#include <optional>

#include "base/digits.h"

namespace sardine {

// Describes one way of writing a number, such as with two decimals or as a date. It accepts text only if printing the
// number gives that same text back.
struct NumberFormat {
  // print() may overwrite this many bytes, however short the text is.
  static constexpr size_t kMaxChars = 48;

  enum class Kind : uint8_t {
    kDecimal,       // 7 or 1.50; `width` decimals, after the sign in `mark` if there is one
    kPadded,        // 007; `width` digits
    kDate,          // 2024-02-03
    kTime,          // 04:05:06
    kDateTime,      // 2024-02-03T04:05:06.789; `mark` is the character in the middle, and there are `width` decimals
    kIpv4,          // 192.0.2.1
    kLittleEndian,  // `width` bytes
    kBigEndian,     // `width` bytes
  };

  // Returns the format that all of the text is in, or nothing if it is in none. It never picks a binary format.
  static std::optional<NumberFormat> of(Bytes text);

  // Consumes a number from the front of the text and returns it. If there is none, `text` may be left in any state.
  std::optional<uint64_t> take(Bytes& text) const;
  // Returns the number if it is the whole text.
  std::optional<uint64_t> parse(Bytes text) const {
    if (is_whole() && text.size() - 1 < digits::kMaxParsed) {
      return text[0] == '0' && text.size() > 1 ? std::nullopt : digits::parse_unpadded(text);
    }
    const std::optional<uint64_t> number = take(text);
    return text.empty() ? number : std::nullopt;
  }
  // Prints a number that take() returned, and returns the end of its text.
  char* print(uint64_t number, char* to) const {
    return is_whole() ? digits::print(to, number) : print_other(number, to);
  }
  // Does what parse() does, more quickly, for text that can be read 16 bytes past its end.
  [[gnu::always_inline]] std::optional<uint64_t> parse_padded(Bytes text) const {
    if (is_whole() && text.size() - 1 < digits::kMaxParsed)
      return text[0] == '0' && text.size() > 1 ? std::nullopt : digits::parse(text);
    return parse_other(text);
  }

  auto operator<=>(const NumberFormat&) const = default;

  Kind kind = Kind::kDecimal;
  uint8_t width = 0;
  char mark = 0;

 private:
  bool is_whole() const { return (static_cast<int>(kind) | width | mark) == 0; }
  char* print_other(uint64_t number, char* to) const;
  std::optional<uint64_t> parse_other(Bytes text) const;
};

}  // namespace sardine
