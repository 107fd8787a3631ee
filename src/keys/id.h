// A key's id is the number that tells it from its neighbours: 1234 in `user:1234:v2` and in `views:1234:2026-12-29`.
#pragma once

#include <optional>

#include "base/ascii.h"

namespace sardine {

// Returns whether the digits from `start` to `end` are a label: one or two digits straight after a letter. A label is
// part of a name, as in `v2` or `md5`, rather than an id.
inline bool is_label(Bytes text, size_t start, size_t end) {
  return end - start <= 2 && start > 0 && is_letter(text[start - 1]);
}

struct Id {
  size_t end = 0;     // This is the position just after the id, or 0 if the key has no digits.
  size_t digits = 0;  // A long id may have more than this.
};

// The id is the last number that is not a label, or the last label if there is nothing else. A date, a time, a version
// or a single digit gives way to a number before it.
//
// The result never depends on the last three digits of any number, so neighbours agree on where their id is.
Id find_id(Bytes key);

// Describes an integer that ends a key, and is stored in binary.
struct BinaryId {
  size_t low_byte_at(Bytes key) const { return key.size() - (is_big_endian ? 1 : size); }

  uint8_t size;
  bool is_big_endian;
};

// Recognises a binary id by its high bytes, which are zeros. The result never depends on the id's low byte.
inline std::optional<BinaryId> find_binary_id(Bytes key) {
  if (key.size() >= sizeof(uint64_t)) {
    const auto last_bytes = load<uint64_t>(key.end() - sizeof(uint64_t));
    if ((last_bytes & 0x0000'0000'FFFF'FF00) == 0) return BinaryId{sizeof(uint64_t), true};
    if ((last_bytes & 0x00FF'FF00'0000'0000) == 0) return BinaryId{sizeof(uint64_t), false};
  }
  if (key.size() >= sizeof(uint32_t) && key.back() == '\0') return BinaryId{sizeof(uint32_t), false};
  return std::nullopt;
}

}  // namespace sardine
