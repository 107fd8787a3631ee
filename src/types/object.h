// A value that is too large for one payload (a single string of coded bytes) is an object, which lies in a block that
// its cell owns. An object is a plain C++ value whose members refer to more blocks, so the arena can move, count and
// freeze it like any other block. Each object class has these members:
//
//   static constexpr Type kType
//   T clone() const                               Returns a deep copy.
//   size_t memory_bytes(Sizing) const             Returns the memory that it takes outside its own block.
//   uint64_t recode(uint64_t cursor, Bytes key)   Recodes a small part, and returns the cursor of the next part, or 0
//                                                 after the last. The object may have changed since the previous call.
//   bool free_some()                              Frees a small part, and returns whether more remains. See Disposal.
#pragma once

#include "store/storage.h"

namespace sardine {

enum class Type : uint8_t { kString, kHash, kList, kSet, kSortedSet, kStream };

inline bool holds_object(Bytes cell) { return !cell.empty() && lead::of(cell) >= lead::kObject; }

// Returns the type of the object that the cell holds. holds_object() must be true for the cell.
inline Type object_type(Bytes cell) { return static_cast<Type>(lead::of(cell) - lead::kObject); }

}  // namespace sardine
