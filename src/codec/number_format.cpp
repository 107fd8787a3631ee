#include "codec/number_format.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"

namespace sardine {
namespace {

using Number = std::optional<uint64_t>;

// Any number of this many digits fits in 64 bits.
constexpr size_t kMaxDigits = 19;
constexpr size_t kMaxSecondDecimals = 9;

constexpr auto kPowersOfTen = [] {
  std::array<uint64_t, kMaxDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

constexpr auto kDigitPairs = [] {
  std::array<uint16_t, 100> pairs{};
  for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = static_cast<uint16_t>(0x3030 + i / 10 + (i % 10 << 8));
  return pairs;
}();

bool take_char(Bytes& text, char expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(1);
  return true;
}

// Returns `high * unit + low`, or nothing if that overflows.
Number combine(uint64_t high, uint64_t unit, uint64_t low) {
  uint64_t result = 0;
  if (__builtin_mul_overflow(high, unit, &result) || __builtin_add_overflow(result, low, &result)) return std::nullopt;
  return result;
}

inline Number take_whole(Bytes& text) {
  uint64_t value = 0;
  size_t digits = 0;
  for (const size_t most = std::min(text.size(), kMaxDigits); digits < most && is_digit(text[digits]); ++digits) {
    value = value * 10 + static_cast<uint64_t>(text[digits] - '0');
  }
  if (digits == 0 || (text[0] == '0' && digits > 1)) return std::nullopt;
  text.remove_prefix(digits);
  if (text.empty() || !is_digit(text[0])) return value;

  const auto last_digit = static_cast<uint64_t>(text[0] - '0');
  text.remove_prefix(1);
  return text.empty() || !is_digit(text[0]) ? combine(value, 10, last_digit) : std::nullopt;
}

inline Number take_padded(Bytes& text, size_t width) {
  if (text.size() < width) return std::nullopt;
  uint64_t value = 0;
  for (size_t i = 0; i < width; ++i) {
    if (!is_digit(text[i])) return std::nullopt;
    value = value * 10 + static_cast<uint64_t>(text[i] - '0');
  }
  text.remove_prefix(width);
  return value;
}

char* print_padded(char* to, uint64_t value, size_t width) {
  if (width <= digits::kAtOnce) {
    store(to, (digits::split(value) | digits::kZeros) >> (8 * (digits::kAtOnce - width)));
    return to + width;
  }
  size_t left = width;
  for (; left >= 2; left -= 2, value /= 100) store(to + left - 2, kDigitPairs[value % 100]);
  if (left == 1) *to = static_cast<char>('0' + value);
  return to + width;
}

// Consumes a dot and `width` digits, and appends those digits to `whole`. It does nothing for a width of 0.
inline Number take_decimals(Bytes& text, Number whole, size_t width) {
  if (!whole || width == 0) return whole;
  const Number decimals = take_char(text, '.') ? take_padded(text, width) : std::nullopt;
  return decimals ? combine(*whole, kPowersOfTen[width], *decimals) : std::nullopt;
}

// Prints the number with `print_whole`, apart from its last `width` digits, which follow a dot.
template <class Printer>
char* print_with_decimals(char* to, uint64_t value, size_t width, Printer print_whole) {
  if (width == 0) return print_whole(to, value);
  to = print_whole(to, value / kPowersOfTen[width]);
  *to = '.';
  return print_padded(to + 1, value % kPowersOfTen[width], width);
}

// Every month has 31 days here, so no calendar is needed and 30 February comes back as written. Years count from
// 1970 and wrap, which keeps a date and time of this century in four bytes.
constexpr uint32_t kFirstYear = 1970;
constexpr uint32_t kYears = 10000;
constexpr uint64_t kSecondsPerDay = 86400;

// Holds the three numbers of `12-03-04` or `12:03:04`.
struct Triple {
  uint32_t first;
  uint32_t second;
  uint32_t third;
};

// Consumes three numbers of two digits each, with the separator between them. All eight bytes are checked at once.
std::optional<Triple> take_triple(Bytes& text, char separator) {
  constexpr uint64_t kSeparators = 0x0000010000010000;
  constexpr uint64_t kDigits = 0x0101010101010101 - kSeparators;
  if (text.size() < sizeof(uint64_t)) return std::nullopt;
  const uint64_t digits = load<uint64_t>(text.data()) ^ (kDigits * '0' + kSeparators * static_cast<uint8_t>(separator));
  if (((digits | (digits + kDigits * 6)) & ~(kDigits * 0x0F)) != 0) return std::nullopt;
  text.remove_prefix(sizeof(uint64_t));
  const uint64_t pairs = digits * 10 + (digits >> 8);
  return Triple{static_cast<uint8_t>(pairs), static_cast<uint8_t>(pairs >> 24), static_cast<uint8_t>(pairs >> 48)};
}

char* print_triple(char* to, Triple numbers, char separator) {
  const uint64_t separators = uint64_t{0x0000010000010000} * static_cast<uint8_t>(separator);
  store(to, separators | kDigitPairs[numbers.first] | uint64_t{kDigitPairs[numbers.second]} << 24 |
                uint64_t{kDigitPairs[numbers.third]} << 48);
  return to + sizeof(uint64_t);
}

Number take_date(Bytes& text) {
  const Number century = take_padded(text, 2);
  const std::optional<Triple> date = take_triple(text, '-');
  if (!century || !date || date->second - 1 >= 12 || date->third - 1 >= 31) return std::nullopt;
  const uint64_t years = (*century * 100 + date->first + kYears - kFirstYear) % kYears;
  return (years * 12 + date->second - 1) * 31 + date->third - 1;
}

char* print_date(char* to, uint32_t days) {
  const uint32_t year = (days / (31 * 12) + kFirstYear) % kYears;
  store(to, kDigitPairs[year / 100]);
  return print_triple(to + 2, {year % 100, days / 31 % 12 + 1, days % 31 + 1}, '-');
}

Number take_time(Bytes& text) {
  const std::optional<Triple> time = take_triple(text, ':');
  if (!time || time->first >= 24 || time->second >= 60 || time->third >= 60) return std::nullopt;
  return (time->first * 60 + time->second) * 60 + time->third;
}

char* print_time(char* to, uint32_t seconds) {
  return print_triple(to, {seconds / 3600, seconds / 60 % 60, seconds % 60}, ':');
}

Number take_date_time(Bytes& text, char middle) {
  const Number days = take_date(text);
  const Number seconds = days && take_char(text, middle) ? take_time(text) : std::nullopt;
  return days && seconds ? Number(*days * kSecondsPerDay + *seconds) : std::nullopt;
}

char* print_date_time(char* to, uint64_t seconds, char middle) {
  to = print_date(to, static_cast<uint32_t>(seconds / kSecondsPerDay));
  *to = middle;
  return print_time(to + 1, static_cast<uint32_t>(seconds % kSecondsPerDay));
}

Number take_ipv4(Bytes& text) {
  uint64_t address = 0;
  for (int part = 0; part < 4; ++part) {
    const Number byte = part == 0 || take_char(text, '.') ? take_whole(text) : std::nullopt;
    if (!byte || *byte > UINT8_MAX) return std::nullopt;
    address = address << 8 | *byte;
  }
  return address;
}

// The parts have random lengths, so they are printed without a branch.
char* print_ipv4(char* to, uint64_t address) {
  for (int shift = 24; shift >= 0; shift -= 8) {
    const auto part = static_cast<uint8_t>(address >> shift);
    const uint32_t padded = ('0' + part / 100) | uint32_t{kDigitPairs[part % 100]} << 8 | uint32_t{'.'} << 24;
    const unsigned zeros = static_cast<unsigned>(part < 100) + static_cast<unsigned>(part < 10);
    store(to, padded >> (8 * zeros));
    to += sizeof padded - zeros;
  }
  return to - 1;
}

Number take_little_endian(Bytes& text, size_t width) {
  if (text.size() < width) return std::nullopt;
  const uint64_t number = read_trimmed(text.substr(0, width));
  text.remove_prefix(width);
  return number;
}

uint64_t reverse_bytes(uint64_t number, size_t width) { return __builtin_bswap64(number) >> (64 - 8 * width); }

}  // namespace

std::optional<NumberFormat> NumberFormat::of(Bytes text) {
  if (text.empty() || text.size() > kMaxChars || !is_digit(text.back())) return std::nullopt;
  const size_t dot = text.rfind('.');
  const auto decimals = static_cast<uint8_t>(dot == Bytes::npos ? 0 : text.size() - dot - 1);
  const auto size = static_cast<uint8_t>(text.size());
  const auto fits = [&](NumberFormat format) { return format.parse(text).has_value(); };

  if (const NumberFormat decimal = {Kind::kDecimal, decimals, text[0] == '-' ? '-' : '\0'};
      decimals < kMaxDigits && fits(decimal)) {
    return decimal;
  }
  if (const NumberFormat padded = {Kind::kPadded, size}; size <= kMaxDigits && fits(padded)) return padded;
  for (const char middle : {'T', ' '}) {
    if (const NumberFormat moment = {Kind::kDateTime, decimals, middle};
        decimals <= kMaxSecondDecimals && fits(moment)) {
      return moment;
    }
  }
  for (const Kind plain : {Kind::kDate, Kind::kTime, Kind::kIpv4}) {
    if (fits({plain})) return NumberFormat{plain};
  }
  return std::nullopt;
}

std::optional<uint64_t> NumberFormat::take(Bytes& text) const {
  switch (kind) {
    case Kind::kDecimal:
      if (mark != 0 && !take_char(text, mark)) return std::nullopt;
      return take_decimals(text, take_whole(text), width);
    case Kind::kPadded: return take_padded(text, width);
    case Kind::kDate: return take_date(text);
    case Kind::kTime: return take_time(text);
    case Kind::kDateTime: return take_decimals(text, take_date_time(text, mark), width);
    case Kind::kIpv4: return take_ipv4(text);
    case Kind::kLittleEndian: return take_little_endian(text, width);
    case Kind::kBigEndian: break;
  }
  const Number reversed = take_little_endian(text, width);
  return reversed ? Number(reverse_bytes(*reversed, width)) : std::nullopt;
}

std::optional<uint64_t> NumberFormat::parse_other(Bytes text) const {
  if (kind >= Kind::kLittleEndian) {
    if (text.size() != width) return std::nullopt;
    const auto bytes = load<uint64_t>(text.data());
    return kind == Kind::kBigEndian ? reverse_bytes(bytes, width) : bytes & UINT64_MAX >> (64 - 8 * width);
  }
  if (kind == Kind::kPadded && width <= digits::kMaxParsed)
    return text.size() == width ? digits::parse(text) : std::nullopt;
  if (kind != Kind::kDecimal || width == 0 || text.size() > kMaxDigits) return parse(text);
  if ((mark != 0 && !take_char(text, mark)) || text.size() < width + 2U || text[text.size() - width - 1] != '.')
    return std::nullopt;
  const Number whole = NumberFormat().parse_padded(text.substr(0, text.size() - width - 1));
  const Number decimals = NumberFormat{Kind::kPadded, width}.parse_padded(text.substr(text.size() - width));
  return whole && decimals ? Number(*whole * kPowersOfTen[width] + *decimals) : std::nullopt;
}

char* NumberFormat::print_other(uint64_t number, char* to) const {
  switch (kind) {
    case Kind::kDecimal: *to = mark; return print_with_decimals(to + (mark != 0 ? 1 : 0), number, width, digits::print);
    case Kind::kPadded: return print_padded(to, number, width);
    case Kind::kDate: return print_date(to, static_cast<uint32_t>(number));
    case Kind::kTime: return print_time(to, static_cast<uint32_t>(number));
    case Kind::kDateTime:
      return print_with_decimals(to, number, width,
                                 [&](char* at, uint64_t seconds) { return print_date_time(at, seconds, mark); });
    case Kind::kIpv4: return print_ipv4(to, number);
    case Kind::kLittleEndian: store(to, number); break;
    case Kind::kBigEndian: store(to, reverse_bytes(number, width)); break;
  }
  return to + width;
}

}  // namespace sardine
