// A value that is too large for one payload is an object, in a block that its cell owns. An object is a plain value
// whose members refer to more blocks, so the arena can move it, count it and freeze it like all the rest. Each has:
//
//   static constexpr Type kType
//   T clone() const                               a deep copy
//   size_t memory_bytes(Sizing) const             apart from its own block
//   uint64_t recode(uint64_t cursor, Bytes key)   recodes a small part, and returns the cursor of the next, or 0 after
//                                                 the last. It may be given a cursor from before it changed.
//   bool free_some()                              as Disposal asks
#pragma once

#include "store/storage.h"

namespace sardine {

enum class Type : uint8_t { kString, kHash, kList, kSet, kSortedSet, kStream };

inline bool holds_object(Bytes cell) { return !cell.empty() && lead::of(cell) >= lead::kObject; }

inline Type object_type(Bytes cell) { return static_cast<Type>(lead::of(cell) - lead::kObject); }

}  // namespace sardine
