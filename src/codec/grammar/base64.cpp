// Libraries accept spellings that they would not print, so checking a text with one would take a second pass.
#include "codec/grammar/base64.h"

#include <array>

namespace sardine::grammar {
namespace {

constexpr uint32_t kForeign = 0x80;

struct Digits {
  constexpr explicit Digits(Bytes all) : characters(all) {
    values.fill(kForeign);
    for (size_t i = 0; i < all.size(); ++i) values[static_cast<uint8_t>(all[i])] = static_cast<uint8_t>(i);
  }

  Bytes characters;
  std::array<uint8_t, 256> values{};
};

constexpr Digits kStandard("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
constexpr Digits kUrlSafe("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");

}  // namespace

bool Base64::parse(Bytes text, Buffer& out) const {
  if (has_equals_signs) {
    if (text.size() % 4 != 0) return false;
    for (int signs = 0; signs < 2 && text.ends_with('='); ++signs) text.remove_suffix(1);
  }
  if (text.size() % 4 == 1) return false;

  const auto& values = (is_url_safe ? kUrlSafe : kStandard).values;
  char* to = out.room(text.size() + sizeof(uint32_t));
  uint32_t seen = 0;
  const auto parse_group = [&](const char* group, size_t size) {
    uint32_t bits = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < size; ++i) {
      const uint32_t value = values[static_cast<uint8_t>(group[i])];
      seen |= value;
      bits |= value << (26 - 6 * i);
    }
    store(to, __builtin_bswap32(bits));
    to += size - 1;
  };
  const size_t rest = text.size() % 4;
  for (size_t at = 0; at < text.size() - rest; at += 4) parse_group(&text[at], 4);
  if (rest > 0) parse_group(text.end() - rest, rest);
  const bool has_stray_bits = rest > 0 && *to != 0;
  out.commit(to);
  return (seen & kForeign) == 0 && !has_stray_bits;
}

char* Base64::print(Bytes bytes, char* to) const {
  const char* digits = (is_url_safe ? kUrlSafe : kStandard).characters.data();
  const size_t size = (4 * bytes.size() + 2) / 3;
  const size_t filled_size = (size + 3) / 4 * 4;
  char* const start = to;
  for (size_t at = 0; at < bytes.size(); at += 6, to += 8) {
    const uint64_t bits = __builtin_bswap64(load<uint64_t>(&bytes[at]));
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) to[i] = digits[bits >> (58 - 6 * i) & 0x3F];
  }
  std::memset(start + size, '=', 2);
  return start + (has_equals_signs ? filled_size : size);
}

}  // namespace sardine::grammar
