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

// Parses digits with at most one point among them. Up to 19 digits are exact as a long double, and so is the power of
// ten that divides them, so the one division rounds as strtold() does.
std::optional<long double> parse_short_decimal(Bytes text) {
  constexpr size_t kMaxDigits = 19;
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  const Bytes whole = leading<is_digit>(text);
  const Bytes fraction = text.substr(whole.size()).starts_with('.') ? text.substr(whole.size() + 1) : Bytes();
  const bool is_plain = whole.size() == text.size() || (!fraction.empty() && leading<is_digit>(fraction) == fraction);
  if (whole.empty() || !is_plain || whole.size() + fraction.size() > kMaxDigits) return std::nullopt;
  uint64_t number = 0;
  uint64_t divisor = 1;
  for (const char c : whole) number = number * 10 + static_cast<uint64_t>(c - '0');
  for (const char c : fraction) {
    number = number * 10 + static_cast<uint64_t>(c - '0');
    divisor *= 10;
  }
  const long double magnitude = static_cast<long double>(number) / static_cast<long double>(divisor);
  return is_negative ? -magnitude : magnitude;
}

// Prints the number with 17 places, as to_chars() does but ten times sooner. Returns null unless its whole part and its
// fraction each fit in 64 bits.
char* print_with_17_places(char* to, long double value) {
  constexpr uint64_t kPlaces = 100'000'000'000'000'000;
  const long double magnitude = std::abs(value);
  if (!std::isless(magnitude, 0x1p62L)) return nullptr;
  auto whole = static_cast<uint64_t>(magnitude);
  const long double scaled_fraction = (magnitude - static_cast<long double>(whole)) * 0x1p64L;
  const auto fraction = static_cast<uint64_t>(scaled_fraction);
  if (static_cast<long double>(fraction) != scaled_fraction) return nullptr;

  // A tie is rounded to the even digit.
  const __uint128_t product = __uint128_t{fraction} * kPlaces;
  const auto places = static_cast<uint64_t>((product + INT64_MAX + (product >> 64 & 1)) >> 64);
  whole += places / kPlaces;
  if (value < 0) *to++ = '-';
  char* const point = digits::print(to, whole);
  char* const end = digits::print(point, kPlaces + places % kPlaces);
  *point = '.';
  return end;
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
  // This is several times quicker, but spells and rounds the rare cases in other ways.
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end() && std::isnormal(value)) return value;
  return parse_float<double>(text, std::strtod);
}

std::optional<long double> parse_long_double(Bytes text) {
  if (text.size() >= kTooLongForLongDouble) return std::nullopt;
  if (const auto value = parse_short_decimal(text)) return value;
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
  char* end = print_with_17_places(space.data(), value);
  if (end == nullptr) end = std::to_chars(space.begin(), space.end(), value, std::chars_format::fixed, 17).ptr;
  Bytes text(space.data(), end);
  text = text.substr(0, text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.remove_suffix(1);
  return std::string(text == "-0" ? "0" : text);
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
