// This file is part of stored format version 1, which is frozen: no byte that it writes may change. It is deliberately
// separate from the server's placeholder code in src/codec, which is free to change.
#pragma once

#include "base/buffer.h"

namespace sardine::pack {

// Describes a typed, variable part of a template. A placeholder accepts text only if printing the packed form gives
// exactly that text back.
struct Placeholder {
  enum Kind : uint8_t {
    kDecimal,    // 0, 7, 18446744073709551615
    kPadded,     // 007; `width` digits
    kFixed,      // 1.50; `width` decimals
    kDate,       // 2024-02-03
    kTime,       // 04:05:06
    kDateTime,   // 2024-02-03 04:05:06; `width` is the character in the middle
    kLowerHex,   // `width` characters
    kUpperHex,   //
    kLowerUuid,  //
    kUpperUuid,  //
    kBase64,     // `width` characters, with + and /
    kBase64Url,  // `width` characters, with - and _
    kRest,       // Anything, to the end of the text
  };

  Kind kind;
  uint8_t width = 0;

  // Consumes the placeholder's text from the front of `text`, and appends its packed form to `out`. Returns false if
  // the text does not match, and then leaves both in an unspecified state. A number is packed as a varint. If `last`
  // says that nothing is packed after it, it is packed as an integer without its high zero bytes instead.
  bool pack(Bytes& text, bool last, Buffer& out) const;

  // Returns the number of bytes that print() would consume from `packed`. If they are too few or malformed, the result
  // is greater than packed.size().
  size_t packed_size(Bytes packed, bool last) const;

  // Consumes what pack() wrote, and writes the original text at `to`. Returns the end of the text. It may overwrite up
  // to kMaxIntegerChars bytes past that end.
  char* print(ByteReader& packed, bool last, char* to) const;
};

}  // namespace sardine::pack
