#pragma once

#include "base/buffer.h"

namespace sardine {

// A placeholder is a typed, variable part of a template. It accepts text only if printing the packed form gives that
// same text back.
struct Placeholder {
  enum Kind : uint8_t {
    kDecimal,    // 0, 7, 18446744073709551615
    kPadded,     // 007; `width` digits
    kFixed,      // 1.50; `width` decimals
    kDate,       // 2024-02-03
    kTime,       // 04:05:06
    kDateTime,   // 2024-02-03 04:05:06; `width` is the character in the middle
    kLowerHex,   // `width` characters
    kUpperHex,   // `width` characters
    kLowerUuid,  // 8-4-4-4-12 hex digits
    kUpperUuid,  // 8-4-4-4-12 hex digits
    kBase64,     // `width` characters, with + and /
    kBase64Url,  // `width` characters, with - and _
    kRest,       // Anything, to the end of the text
  };

  Kind kind;
  uint8_t width = 0;

  // Consumes the placeholder's text from the front of `text`, and appends it to `out`, packed. Returns false if the
  // text does not fit, and both may then be left in any state. A number is packed as a varint. If `last` says that
  // nothing is packed after it, it is instead a trimmed integer, which is little-endian without the high zero bytes.
  bool pack(Bytes& text, bool last, Buffer& out) const;

  // Consumes what pack() wrote, prints the original text at `to`, and returns its end. It may overwrite up to
  // kMaxIntegerChars bytes past that end.
  char* print(ByteReader& packed, bool last, char* to) const;
};

}  // namespace sardine
