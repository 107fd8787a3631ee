// Ranges of a string's bytes or bits, as GETRANGE, BITCOUNT and BITPOS take them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace sardine {

struct StringRange {
  size_t offset = 0;
  size_t count = 0;

  size_t end() const { return offset + count; }
};

// Both ends are included, and negative ones count from the back. Unlike in a list, an end before the start of the
// string means its first element.
inline StringRange clamp_range(int64_t first, int64_t last, size_t length) {
  const auto size = static_cast<int64_t>(length);
  const auto from_front = [size](int64_t index) { return index < 0 ? std::max<int64_t>(0, size + index) : index; };
  first = from_front(first);
  last = std::min(from_front(last), size - 1);
  if (first > last) return {};
  return {static_cast<size_t>(first), static_cast<size_t>(last - first + 1)};
}

// Clamping could turn such a range into the first element.
inline bool is_backwards_from_end(int64_t first, int64_t last) { return first < 0 && last < first; }

}  // namespace sardine
