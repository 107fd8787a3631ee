#include "base/numbers.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/ascii.h"
#include "base/digits.h"
#include "base/grisu.h"

namespace sardine {
namespace {

template <class Float>
std::optional<Float> parse_float(Bytes text, Float (*convert)(const char*, char**)) {
  if (text.empty() || is_space(text[0])) return std::nullopt;
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const Float value = convert(terminated.c_str(), &end);
  const bool out_of_range = errno == ERANGE && (std::isinf(value) || value == 0);
  if (end != terminated.c_str() + terminated.size() || out_of_range || std::isnan(value)) return std::nullopt;
  return value;
}

// Redis leaves out the exponent while that takes fewer than about seven added zeros.
char* print_shortest(char* to, double value) {
  constexpr int kPlainPlaces = 7;
  constexpr int kPlainExponent = 4;
  if (value < 0) *to++ = '-';
  const Decimal decimal = to_decimal(std::abs(value));
  const Bytes digits = decimal.digits();
  const int whole_digits = static_cast<int>(digits.size()) + decimal.last_place;
  const int exponent = whole_digits - 1;
  if (decimal.last_place >= 0 && exponent < std::ssize(digits) + kPlainPlaces) {
    return std::fill_n(copy_bytes(to, digits), decimal.last_place, '0');
  }
  const auto print_with_point_after = [&](size_t count) {
    return copy_bytes(copy_bytes(copy_bytes(to, digits.substr(0, count)), "."), digits.substr(count));
  };
  if (decimal.last_place < 0 && (decimal.last_place > -kPlainPlaces || std::abs(exponent) < kPlainExponent)) {
    if (whole_digits > 0) return print_with_point_after(static_cast<size_t>(whole_digits));
    return copy_bytes(std::fill_n(copy_bytes(to, "0."), -whole_digits, '0'), digits);
  }
  to = digits.size() == 1 ? copy_bytes(to, digits) : print_with_point_after(1);
  to = copy_bytes(to, exponent < 0 ? "e-" : "e+");
  return std::to_chars(to, to + 3, std::abs(exponent)).ptr;
}

}  // namespace

std::optional<int64_t> parse_any_integer(Bytes text) {
  constexpr size_t kMaxDigits = 19;
  const bool negative = text.starts_with('-');
  const Bytes digits = text.substr(negative ? 1 : 0);
  if (digits.empty() || digits.size() > kMaxDigits || (digits[0] == '0' && text.size() > 1)) return std::nullopt;
  uint64_t magnitude = 0;
  for (const char c : digits) {
    if (!is_digit(c)) return std::nullopt;
    magnitude = magnitude * 10 + static_cast<uint64_t>(c - '0');
  }
  if (magnitude > uint64_t{INT64_MAX} + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
}

std::optional<double> parse_double(Bytes text) {
  if (const auto whole = parse_integer(text)) return static_cast<double>(*whole);
  return parse_float<double>(text, std::strtod);
}

std::optional<long double> parse_long_double(Bytes text) {
  if (text.size() >= kTooLongForLongDouble) return std::nullopt;
  return parse_float<long double>(text, std::strtold);
}

char* print_unsigned(char* to, uint64_t value) { return digits::print(to, value); }

char* print_integer(char* to, int64_t value) {
  *to = '-';
  const auto bits = static_cast<uint64_t>(value);
  return value < 0 ? print_unsigned(to + 1, 0 - bits) : print_unsigned(to, bits);
}

std::string print_long_double(long double value) {
  std::array<char, kTooLongForLongDouble> space;
  std::string text(space.data(), std::to_chars(space.begin(), space.end(), value, std::chars_format::fixed, 17).ptr);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text == "-0" ? "0" : text;
}

NumberText::NumberText(int64_t value) : size_(static_cast<size_t>(print_integer(text_.data(), value) - text_.data())) {}

NumberText NumberText::shortest(double value) {
  NumberText number(value);
  if (!std::isfinite(value) || value == 0) return number;
  number.size_ = static_cast<size_t>(print_shortest(number.text_.data(), value) - number.text_.data());
  return number;
}

NumberText::NumberText(double value) {
  constexpr double kLargestPrintedWhole = 0x1p62;
  char* end = nullptr;
  if (!std::isfinite(value) || value == 0) {
    end = std::to_chars(text_.begin(), text_.end(), value).ptr;
  } else if (std::abs(value) <= kLargestPrintedWhole && static_cast<double>(static_cast<int64_t>(value)) == value) {
    end = print_integer(text_.data(), static_cast<int64_t>(value));
  } else {
    end = print_shortest(text_.data(), value);
  }
  size_ = static_cast<size_t>(end - text_.data());
}

}  // namespace sardine
