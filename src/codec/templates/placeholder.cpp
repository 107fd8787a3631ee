#include "codec/templates/placeholder.h"

#include <algorithm>
#include <array>

#include "codec/hex.h"
#include "codec/templates/ipv6.h"

namespace sardine {
namespace {

constexpr size_t kHexAtOnce = 16;
constexpr size_t kUuidBytes = 36;
// These are the sizes of the groups of digits in a UUID.
constexpr std::array<size_t, 5> kUuidGroups = {8, 4, 4, 4, 12};

bool pack_hex(Bytes& text, size_t width, char ten, Buffer& out) {
  if (text.size() < width) return false;
  for (size_t at = 0; at < width; at += kHexAtOnce) {
    const size_t count = std::min(kHexAtOnce, width - at);
    std::array<char, kHexAtOnce> digits;
    digits.fill('0');
    copy_bytes(digits.data(), text.substr(at, count));
    const uint64_t nibbles = hex::parse(digits.data());
    if (lanes::to_bits(hex::print(nibbles, ten) != std::bit_cast<lanes::Bytes16>(digits)) != 0) return false;
    store(out.room(sizeof nibbles), nibbles);
    out.extend((count + 1) / 2);
  }
  text.remove_prefix(width);
  return true;
}

inline char* print_hex(ByteReader& packed, size_t width, char ten, char* to) {
  for (size_t at = 0; at < width; at += kHexAtOnce) {
    store(to + at, hex::print(read_trimmed(packed.take((std::min(kHexAtOnce, width - at) + 1) / 2)), ten));
  }
  return to + width;
}

bool pack_uuid(Bytes& text, char ten, Buffer& out) {
  if (text.size() < kUuidBytes) return false;
  std::array<char, 2 * kHexAtOnce> digits;
  const char* from = text.data();
  char* to = digits.data();
#pragma GCC unroll 5
  for (const size_t width : kUuidGroups) {
    if (width != kUuidGroups.back() && from[width] != '-') return false;
    std::memcpy(to, from, width);
    from += width + 1;
    to += width;
  }
  text.remove_prefix(kUuidBytes);
  Bytes joined(digits.data(), digits.size());
  return pack_hex(joined, digits.size(), ten, out);
}

char* print_uuid(ByteReader& packed, char ten, char* to) {
  std::array<char, 2 * kHexAtOnce> digits;
  print_hex(packed, digits.size(), ten, digits.data());
  const char* from = digits.data();
#pragma GCC unroll 5
  for (const size_t width : kUuidGroups) {
    std::memcpy(to, from, width);
    to[width] = '-';
    to += width + 1;
    from += width;
  }
  return to - 1;
}

// Packs characters of an alphabet into `Bits` bits each, eight at a time. Every spelling comes back, and not only those
// that an encoder would write.
template <size_t Bits>
class Radix {
 public:
  constexpr explicit Radix(Bytes characters) : characters_(characters.data()) {
    values_.fill(kForeign);
    for (size_t i = 0; i < characters.size(); ++i)
      values_[static_cast<uint8_t>(characters[i])] = static_cast<uint8_t>(i);
  }

  bool pack(Bytes& text, size_t width, Buffer& out) const {
    if (text.size() < width) return false;
    uint64_t seen = 0;
    for (size_t at = 0; at < width; at += kAtOnce) {
      const size_t count = std::min(kAtOnce, width - at);
      uint64_t bits = 0;
      for (size_t i = 0; i < count; ++i) {
        const uint64_t value = values_[byte_at(text, at + i)];
        seen |= value;
        bits |= value << (Bits * i);
      }
      store(out.room(sizeof bits), bits);
      out.extend((Bits * count + 7) / 8);
    }
    text.remove_prefix(width);
    return (seen & kForeign) == 0;
  }

  char* print(ByteReader& packed, size_t width, char* to) const {
    const char* const characters = characters_;
    for (size_t at = 0; at < width; at += kAtOnce) {
      const uint64_t bits = read_trimmed(packed.take((Bits * std::min(kAtOnce, width - at) + 7) / 8));
      uint64_t printed = 0;
#pragma GCC unroll 8
      for (size_t i = 0; i < kAtOnce; ++i) {
        printed |= uint64_t{static_cast<uint8_t>(characters[bits >> (Bits * i) & ((1U << Bits) - 1)])} << (8 * i);
      }
      store(to + at, printed);
    }
    return to + width;
  }

 private:
  static constexpr size_t kAtOnce = 8;
  static constexpr uint8_t kForeign = 0x80;

  const char* characters_;
  std::array<uint8_t, 256> values_{};
};

// These are in the order of their kinds.
constexpr std::array kBase32s = {Radix<5>("0123456789ABCDEFGHJKMNPQRSTVWXYZ"),
                                 Radix<5>("0123456789abcdefghjkmnpqrstvwxyz"),
                                 Radix<5>("0123456789abcdefghijklmnopqrstuv")};
constexpr std::array kBase64s = {Radix<6>("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"),
                                 Radix<6>("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")};

bool pack_number(std::optional<uint64_t> number, bool last, Buffer& out) {
  if (!number) return false;
  if (last) {
    out.append_trimmed(*number);
  } else {
    out.append_varint(*number);
  }
  return true;
}

}  // namespace

bool Placeholder::pack(Bytes& text, bool last, Buffer& out) const {
  switch (kind) {
    case kNumber: return pack_number(format.take(text), last, out);
    case kLowerUuid: return pack_uuid(text, 'a', out);
    case kUpperUuid: return pack_uuid(text, 'A', out);
    case kIpv6: return ipv6::pack(text, out);
    case kLowerHex: return pack_hex(text, width, 'a', out);
    case kUpperHex: return pack_hex(text, width, 'A', out);
    case kUpperCrockford:
    case kLowerCrockford:
    case kLowerBase32Hex: return kBase32s[kind - kUpperCrockford].pack(text, width, out);
    case kBase64Url:
    case kBase64: return kBase64s[kind - kBase64Url].pack(text, width, out);
    case kRest: break;
  }
  out.append(text);
  text = {};
  return true;
}

char* Placeholder::print_characters(ByteReader& packed, char* to) const {
  if (kind == kLowerUuid || kind == kUpperUuid) return print_uuid(packed, kind == kLowerUuid ? 'a' : 'A', to);
  if (kind == kLowerHex || kind == kUpperHex) return print_hex(packed, width, kind == kLowerHex ? 'a' : 'A', to);
  if (kind == kIpv6) return ipv6::print(packed, to);
  if (kind == kRest) return copy_bytes(to, packed.rest());
  return kind < kBase64Url ? kBase32s[kind - kUpperCrockford].print(packed, width, to)
                           : kBase64s[kind - kBase64Url].print(packed, width, to);
}

}  // namespace sardine
