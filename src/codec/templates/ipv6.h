// Packs IPv6 addresses that are spelled as RFC 5952 asks: in lower case, without leading zeros, and with `::` for the
// longest stretch of zeros. The packed form is a byte with a bit for each group that is not zero, and then those
// groups.
#pragma once

#include "base/buffer.h"

namespace sardine::ipv6 {

// Consumes an address from the front of `text`, and appends it to `out`, packed. Returns false if there is none.
bool pack(Bytes& text, Buffer& out);
// Consumes what pack() wrote, prints the address at `to`, and returns the end of its text.
char* print(ByteReader& packed, char* to);

}  // namespace sardine::ipv6
