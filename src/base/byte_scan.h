// Searches and counts over long runs of bytes, a word at a time.
#pragma once

#include "base/bytes.h"

namespace sardine {

// As find_first_not_of(): npos if every byte from `from` on is `filler`.
size_t find_other_than(Bytes bytes, char filler, size_t from = 0);

// Stops counting soon after `limit`.
size_t count_other_than(Bytes bytes, char filler, size_t limit);

Bytes without_trailing_zeros(Bytes bytes);

size_t count_set_bits(Bytes bytes);

}  // namespace sardine
