// These functions search and count in long byte strings, a machine word at a time.
#pragma once

#include "base/bytes.h"

namespace sardine {

// Returns the position of the first byte at or after `from` that is not `filler`, or npos if there is none.
size_t find_other_than(Bytes bytes, char filler, size_t from = 0);

// Returns how many bytes are not `filler`. Counting stops soon after `limit` is passed, so a result above `limit` is
// only a lower bound.
size_t count_other_than(Bytes bytes, char filler, size_t limit);

Bytes without_trailing_zeros(Bytes bytes);

size_t count_set_bits(Bytes bytes);

}  // namespace sardine
