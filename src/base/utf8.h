#pragma once

#include "base/ascii.h"

namespace sardine {

// Returns the size of the UTF-8 character at the front of the text if it has several bytes, and otherwise 0. It checks
// only the shape of the bytes, and not that the character exists.
inline size_t multibyte_size(Bytes text) {
  const auto size = static_cast<size_t>(std::countl_one(byte_at(text, 0)));
  if (size < 2 || size > 4 || size > text.size()) return 0;
  for (size_t at = 1; at < size; ++at) {
    if (std::countl_one(byte_at(text, at)) != 1) return 0;
  }
  return size;
}

// Returns whether the bytes look like UTF-8 with no control characters but white space.
inline bool is_text(Bytes bytes) {
  while (!bytes.empty()) {
    const bool is_printable = (bytes[0] >= ' ' && bytes[0] <= '~') || is_space(bytes[0]);
    const size_t size = is_printable ? 1 : multibyte_size(bytes);
    if (size == 0) return false;
    bytes.remove_prefix(size);
  }
  return true;
}

}  // namespace sardine
