#include "pack/format_v1/placeholder.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "base/ascii.h"
#include "base/numbers.h"

namespace sardine::pack {
namespace {

using Number = std::optional<uint64_t>;

constexpr auto kPowersOfTen = [] {
  std::array<uint64_t, 20> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

bool take_char(Bytes& text, char expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(1);
  return true;
}

Number take_decimal(Bytes& text) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const auto digits = static_cast<size_t>(end - text.data());
  if (error != std::errc() || (text[0] == '0' && digits > 1)) return std::nullopt;
  text.remove_prefix(digits);
  return value;
}

Number take_padded(Bytes& text, size_t width) {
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
  for (size_t i = width; i > 0; --i) {
    to[i - 1] = static_cast<char>('0' + value % 10);
    value /= 10;
  }
  return to + width;
}

Number take_fixed(Bytes& text, size_t decimals) {
  const Number whole = take_decimal(text);
  if (!whole || *whole >= kPowersOfTen[19 - decimals] || !take_char(text, '.')) return std::nullopt;
  const Number fraction = take_padded(text, decimals);
  return fraction ? Number(*whole * kPowersOfTen[decimals] + *fraction) : std::nullopt;
}

char* print_fixed(char* to, uint64_t value, size_t decimals) {
  const uint64_t unit = kPowersOfTen[decimals];
  to = print_unsigned(to, value / unit);
  *to++ = '.';
  return print_padded(to, value % unit, decimals);
}

// Every month has 31 days here, so no calendar is needed and 30 February comes back as written. Years count from
// 1970 and wrap, which keeps a date and time of this century in four bytes.
constexpr uint64_t kFirstYear = 1970;
constexpr uint64_t kYears = 10000;
constexpr uint64_t kSecondsPerDay = 86400;

Number take_date(Bytes& text) {
  const Number year = take_padded(text, 4);
  const Number month = year && take_char(text, '-') ? take_padded(text, 2) : std::nullopt;
  const Number day = month && take_char(text, '-') ? take_padded(text, 2) : std::nullopt;
  if (!year || !month || !day || *month - 1 >= 12 || *day - 1 >= 31) return std::nullopt;
  return ((*year + kYears - kFirstYear) % kYears * 12 + *month - 1) * 31 + *day - 1;
}

char* print_two_digits(char* to, char before, uint64_t value) {
  *to = before;
  return print_padded(to + 1, value, 2);
}

char* print_date(char* to, uint64_t days) {
  to = print_padded(to, (days / 31 / 12 + kFirstYear) % kYears, 4);
  return print_two_digits(print_two_digits(to, '-', days / 31 % 12 + 1), '-', days % 31 + 1);
}

Number take_time(Bytes& text) {
  const Number hour = take_padded(text, 2);
  const Number minute = hour && take_char(text, ':') ? take_padded(text, 2) : std::nullopt;
  const Number second = minute && take_char(text, ':') ? take_padded(text, 2) : std::nullopt;
  if (!hour || !minute || !second || *hour >= 24 || *minute >= 60 || *second >= 60) return std::nullopt;
  return (*hour * 60 + *minute) * 60 + *second;
}

char* print_time(char* to, uint64_t seconds) {
  to = print_padded(to, seconds / 3600, 2);
  return print_two_digits(print_two_digits(to, ':', seconds / 60 % 60), ':', seconds % 60);
}

Number take_date_time(Bytes& text, char middle) {
  const Number days = take_date(text);
  const Number seconds = days && take_char(text, middle) ? take_time(text) : std::nullopt;
  return days && seconds ? Number(*days * kSecondsPerDay + *seconds) : std::nullopt;
}

// Maps between characters and the digit values that they stand for, from 0 up.
struct Alphabet {
  static constexpr uint8_t kForeign = 0x80;

  constexpr explicit Alphabet(Bytes characters) : letters(characters) {
    values.fill(kForeign);
    for (size_t i = 0; i < letters.size(); ++i) values[static_cast<uint8_t>(letters[i])] = static_cast<uint8_t>(i);
  }

  uint8_t value(char c) const { return values[static_cast<uint8_t>(c)]; }

  Bytes letters;
  std::array<uint8_t, 256> values{};
};

constexpr Alphabet kLowerHexDigits("0123456789abcdef");
constexpr Alphabet kUpperHexDigits("0123456789ABCDEF");
constexpr Alphabet kBase64Digits("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
constexpr Alphabet kBase64UrlDigits("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");

bool pack_hex(Bytes& text, size_t width, const Alphabet& alphabet, Buffer& out) {
  if (text.size() < width) return false;
  char* to = out.extend((width + 1) / 2);
  unsigned seen = 0;
  for (size_t i = 0; i < width; i += 2) {
    const unsigned high = alphabet.value(text[i]);
    const unsigned low = i + 1 < width ? alphabet.value(text[i + 1]) : 0;
    seen |= high | low;
    *to++ = static_cast<char>(high << 4 | low);
  }
  text.remove_prefix(width);
  return (seen & Alphabet::kForeign) == 0;
}

// Prints eight characters at a time, so it may write up to seven past the end.
inline char* print_hex(ByteReader& packed, size_t width, const Alphabet& alphabet, char* to) {
  const auto letter_gap = static_cast<uint64_t>(alphabet.letters[10] - '9' - 1);
  const Bytes pairs = packed.take((width + 1) / 2);
  for (size_t i = 0; i < pairs.size(); i += 4) {
    uint64_t spread = read_trimmed(Bytes(&pairs[i], std::min<size_t>(4, pairs.size() - i)));
    spread = (spread | spread << 16) & 0x0000FFFF0000FFFF;
    spread = (spread | spread << 8) & 0x00FF00FF00FF00FF;
    const uint64_t nibbles = (spread >> 4 | spread << 8) & 0x0F0F0F0F0F0F0F0F;
    const uint64_t is_letter = (nibbles + 0x0606060606060606) >> 4 & 0x0101010101010101;
    store(to + 2 * i, nibbles + 0x3030303030303030 + is_letter * letter_gap);
  }
  return to + width;
}

bool pack_uuid(Bytes& text, const Alphabet& alphabet, Buffer& out) {
  const auto group = [&](size_t width) { return pack_hex(text, width, alphabet, out) && take_char(text, '-'); };
  return group(8) && group(4) && group(4) && group(4) && pack_hex(text, 12, alphabet, out);
}

char* print_uuid(ByteReader& packed, const Alphabet& alphabet, char* to) {
  std::array<char, 32> digits;
  print_hex(packed, digits.size(), alphabet, digits.data());
  const auto group = [&](size_t from, size_t width) {
    to = copy_bytes(to, Bytes(&digits[from], width));
    *to++ = '-';
  };
  group(0, 8);
  group(8, 4);
  group(12, 4);
  group(16, 4);
  return copy_bytes(to, Bytes(&digits[20], 12));
}

// Packs six bits for each character, so that every spelling is restored, not only those that an encoder would write.
bool pack_base64(Bytes& text, size_t width, const Alphabet& alphabet, Buffer& out) {
  if (text.size() < width) return false;
  for (size_t i = 0; i < width; i += 4) {
    const size_t count = std::min<size_t>(4, width - i);
    uint32_t bits = 0;
    for (size_t j = 0; j < count; ++j) {
      const uint32_t value = alphabet.value(text[i + j]);
      if (value == Alphabet::kForeign) return false;
      bits |= value << (6 * j);
    }
    std::memcpy(out.extend((6 * count + 7) / 8), &bits, (6 * count + 7) / 8);
  }
  text.remove_prefix(width);
  return true;
}

char* print_base64(ByteReader& packed, size_t width, const Alphabet& alphabet, char* to) {
  for (size_t i = 0; i < width; i += 4) {
    const size_t count = std::min<size_t>(4, width - i);
    uint64_t bits = read_trimmed(packed.take((6 * count + 7) / 8));
    for (size_t j = 0; j < count; ++j) {
      *to++ = alphabet.letters[bits & 0x3F];
      bits >>= 6;
    }
  }
  return to;
}

bool pack_number(Number number, bool last, Buffer& out) {
  if (!number) return false;
  if (last) {
    out.append_trimmed(*number);
  } else {
    out.append_varint(*number);
  }
  return true;
}

uint64_t unpack_number(ByteReader& packed, bool last) { return last ? read_trimmed(packed.rest()) : packed.varint(); }

}  // namespace

bool Placeholder::pack(Bytes& text, bool last, Buffer& out) const {
  switch (kind) {
    case kDecimal: return pack_number(take_decimal(text), last, out);
    case kPadded: return pack_number(take_padded(text, width), last, out);
    case kFixed: return pack_number(take_fixed(text, width), last, out);
    case kDate: return pack_number(take_date(text), last, out);
    case kTime: return pack_number(take_time(text), last, out);
    case kDateTime: return pack_number(take_date_time(text, static_cast<char>(width)), last, out);
    case kLowerHex: return pack_hex(text, width, kLowerHexDigits, out);
    case kUpperHex: return pack_hex(text, width, kUpperHexDigits, out);
    case kLowerUuid: return pack_uuid(text, kLowerHexDigits, out);
    case kUpperUuid: return pack_uuid(text, kUpperHexDigits, out);
    case kBase64: return pack_base64(text, width, kBase64Digits, out);
    case kBase64Url: return pack_base64(text, width, kBase64UrlDigits, out);
    case kRest: break;
  }
  out.append(text);
  text = {};
  return true;
}

size_t Placeholder::packed_size(Bytes packed, bool last) const {
  switch (kind) {
    case kLowerHex:
    case kUpperHex: return (width + 1U) / 2;
    case kLowerUuid:
    case kUpperUuid: return 16;
    case kBase64:
    case kBase64Url: return (6U * width + 7) / 8;
    case kRest: return packed.size();
    default: break;
  }
  if (last) return packed.size() <= sizeof(uint64_t) ? packed.size() : SIZE_MAX;
  const Bytes longest = packed.substr(0, kMaxVarintBytes);
  const auto* end = std::ranges::find_if(longest, [](char c) { return static_cast<uint8_t>(c) < 0x80; });
  return end == longest.end() ? SIZE_MAX : static_cast<size_t>(end - longest.begin()) + 1;
}

char* Placeholder::print(ByteReader& packed, bool last, char* to) const {
  switch (kind) {
    case kDecimal: return print_unsigned(to, unpack_number(packed, last));
    case kPadded: return print_padded(to, unpack_number(packed, last), width);
    case kFixed: return print_fixed(to, unpack_number(packed, last), width);
    case kDate: return print_date(to, unpack_number(packed, last));
    case kTime: return print_time(to, unpack_number(packed, last));
    case kDateTime: {
      const uint64_t seconds = unpack_number(packed, last);
      to = print_date(to, seconds / kSecondsPerDay);
      *to++ = static_cast<char>(width);
      return print_time(to, seconds % kSecondsPerDay);
    }
    case kLowerHex: return print_hex(packed, width, kLowerHexDigits, to);
    case kUpperHex: return print_hex(packed, width, kUpperHexDigits, to);
    case kLowerUuid: return print_uuid(packed, kLowerHexDigits, to);
    case kUpperUuid: return print_uuid(packed, kUpperHexDigits, to);
    case kBase64: return print_base64(packed, width, kBase64Digits, to);
    case kBase64Url: return print_base64(packed, width, kBase64UrlDigits, to);
    case kRest: break;
  }
  return copy_bytes(to, packed.rest());
}

}  // namespace sardine::pack
