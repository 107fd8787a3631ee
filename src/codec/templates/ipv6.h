// Packs IPv6 addresses that are spelled as RFC 5952 asks: in lower case, without leading zeros, and with `::` for the
// longest stretch of zeros.
#pragma once

#include "base/buffer.h"

namespace sardine::ipv6 {

inline constexpr size_t kPackedBytes = 16;

// Consumes an address from the front of `text`, and appends its bytes to `out`. Returns false if there is none.
bool pack(Bytes& text, Buffer& out);
// Prints the address at `to`, and returns the end of its text.
char* print(Bytes packed, char* to);

}  // namespace sardine::ipv6
