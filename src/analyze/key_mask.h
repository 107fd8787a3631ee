#pragma once

#include <string>

#include "base/bytes.h"

namespace sardine::analyze {

// Returns a pattern with `*` in place of whatever could be an address or a token, which is all but plain words. A
// pattern that has only a few keys, or is a whole key, keeps no more than its first word.
std::string masked_pattern(Bytes pattern, size_t key_count);

}  // namespace sardine::analyze
