// These helpers interpret the ranges of bytes or bits that GETRANGE, BITCOUNT and BITPOS take.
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

// Returns the part of `first` to `last` that lies within `length` elements. Both ends are included, and negative ones
// count from the back. An end that lies before the start of the string means the string's first element, which is not
// so for a list.
inline StringRange clamp_range(int64_t first, int64_t last, size_t length) {
  const auto size = static_cast<int64_t>(length);
  const auto from_front = [size](int64_t index) { return index < 0 ? std::max<int64_t>(0, size + index) : index; };
  first = from_front(first);
  last = std::min(from_front(last), size - 1);
  if (first > last) return {};
  return {static_cast<size_t>(first), static_cast<size_t>(last - first + 1)};
}

// Returns whether both ends count from the back and are in reverse order. Such a range is empty, but clamp_range()
// could turn it into the first element.
inline bool is_backwards_from_end(int64_t first, int64_t last) { return first < 0 && last < first; }

}  // namespace sardine
