// Numbers as Redis reads and prints them.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/bytes.h"

namespace sardine {

inline constexpr size_t kMaxIntegerChars = 20;
// No long double is read from this many characters, or printed in as many.
inline constexpr size_t kTooLongForLongDouble = size_t{5} * 1024;

// Takes only the one spelling that printing gives back: no sign but '-', no spaces, no leading zeros, no "-0".
std::optional<int64_t> parse_integer(Bytes text);

// Take "inf", and refuse NaN, spaces, and what overflows or underflows to zero.
std::optional<double> parse_double(Bytes text);
std::optional<long double> parse_long_double(Bytes text);

// `to` needs room for kMaxIntegerChars. Returns the end.
char* print_unsigned(char* to, uint64_t value);
char* print_integer(char* to, int64_t value);

// INCRBYFLOAT's form: no exponent, and up to 17 decimals.
std::string print_long_double(long double value);

// A number's text, on the stack. A double gets the fewest digits that read back the same.
class NumberText {
 public:
  explicit NumberText(int64_t value);
  explicit NumberText(double value);
  // The same, but even a whole number has an exponent where that saves many zeros.
  static NumberText shortest(double value);

  Bytes view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 40> text_;
  size_t size_;
};

}  // namespace sardine
