// A key's id is the number that tells it from its neighbours: 1234 in `user:1234:v2`.
#pragma once

#include "base/ascii.h"

namespace sardine {

// Returns whether the digits from `start` to `end` are a label: one or two digits straight after a letter. A label is
// part of a name, as in `v2` or `md5`, rather than an id.
inline bool is_label(Bytes text, size_t start, size_t end) {
  return end - start <= 2 && start > 0 && is_letter(text[start - 1]);
}

// Returns the position just after the key's id, or 0 if the key has no digits. The id is the last number that is not a
// label, or the last label if there is nothing else.
size_t find_id_end(Bytes key);

}  // namespace sardine
