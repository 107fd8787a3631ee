#pragma once

#include "base/bytes.h"

namespace sardine {

// Redis Cluster divides the keys among this many slots, and each slot belongs to one primary.
inline constexpr size_t kSlots = 16384;
using Slot = uint16_t;

// Returns the key's slot. If the key has a hash tag, such as `{user7}`, only the tag counts.
Slot slot_of(Bytes key);

}  // namespace sardine
