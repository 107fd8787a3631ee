#pragma once

#include "base/buffer.h"
#include "codec/number_format.h"

namespace sardine {

// A placeholder is a typed, variable part of a template. It accepts text only if printing the packed form gives that
// same text back.
struct Placeholder {
  // print() may overwrite this many bytes after its text.
  static constexpr size_t kOverrun = NumberFormat::kMaxChars;

  enum Kind : uint8_t {
    kNumber,
    kLowerUuid,  // 8-4-4-4-12 hex digits
    kUpperUuid,
    kIpv6,
    kRest,  // Anything, to the end of the text
    // The others are `width` characters of an alphabet.
    kLowerHex,
    kUpperHex,
    kUpperCrockford,  // Base32 without I, L, O and U, as in a ULID
    kLowerCrockford,
    kLowerBase32Hex,  // 0-9 and a-v, as in PHP's session ids
    kBase64Url,       // With - and _
    kBase64,          // With + and /
  };

  static Placeholder number(NumberFormat format) { return {kNumber, 0, format}; }

  // Consumes the placeholder's text from the front of `text`, and appends it to `out`, packed. Returns false if the
  // text does not fit, and both may then be left in any state. A number is packed as a varint. If `last` says that
  // nothing is packed after it, it is instead a trimmed integer, which is little-endian without the high zero bytes.
  bool pack(Bytes& text, bool last, Buffer& out) const;

  // Consumes what pack() wrote, prints the original text at `to`, and returns its end.
  char* print(ByteReader& packed, bool last, char* to) const {
    if (kind != kNumber) return print_characters(packed, to);
    return format.print(last ? read_trimmed(packed.rest()) : packed.varint(), to);
  }

  Kind kind;
  uint8_t width = 0;
  NumberFormat format{};

 private:
  char* print_characters(ByteReader& packed, char* to) const;
};

}  // namespace sardine
