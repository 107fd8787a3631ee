// These functions parse and print numbers as Redis does.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/digits.h"

namespace sardine {

inline constexpr size_t kMaxIntegerChars = 20;
// The text of a long double, whether parsed or printed, is always shorter than this.
inline constexpr size_t kTooLongForLongDouble = size_t{5} * 1024;

// Parses an integer, or returns nothing. It accepts only the spelling that printing gives back, which has no sign but
// '-', no spaces and no leading zeros, and is not "-0".
std::optional<int64_t> parse_any_integer(Bytes text);
// Does the same, and is quicker for text that is a positive number or plainly no number.
inline std::optional<int64_t> parse_integer(Bytes text) {
  if (text.empty() || text[0] > '9') return std::nullopt;
  if (text.size() > digits::kMaxParsed || text[0] < (text.size() > 1 ? '1' : '0')) return parse_any_integer(text);
  const std::optional<uint64_t> number = digits::parse_unpadded(text);
  if (!number) return std::nullopt;
  return static_cast<int64_t>(*number);
}

// These parse a floating-point number, which may be "inf". They return nothing for NaN, for text with spaces, and for a
// number that overflows or underflows to zero.
std::optional<double> parse_double(Bytes text);
std::optional<long double> parse_long_double(Bytes text);

// These print the value in decimal, and return the end of the text. `to` needs room for kMaxIntegerChars, however short
// the text is.
char* print_unsigned(char* to, uint64_t value);
char* print_integer(char* to, int64_t value);

// Returns the value as INCRBYFLOAT prints it, with no exponent and up to 17 decimals.
std::string print_long_double(long double value);

// Holds a number's text without allocating. A double gets the fewest digits that read back as the same value.
class NumberText {
 public:
  explicit NumberText(int64_t value);
  explicit NumberText(double value);
  // Returns the double's text. Unlike the constructor, it gives even a whole number an exponent if that saves many
  // zeros.
  static NumberText shortest(double value);

  // The view is good for as long as this object is.
  Bytes view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 40> text_;
  size_t size_;
};

}  // namespace sardine
