#pragma once

#include "types/object.h"
#include "types/set/integer_tree.h"
#include "types/set/member_tree.h"

namespace sardine {

// Holds a set that is too large for one payload. Integers and other members are kept in separate trees, so neither
// affects how the other is stored.
struct LargeSet {
  static constexpr Type kType = Type::kSet;

  explicit LargeSet(Storage& storage) : integers(storage), texts(storage) {}

  // Implements Set::scan() for a large set.
  uint64_t scan(uint64_t cursor, size_t count, FunctionRef<void(Bytes)> visit) const;

  // object.h describes these four functions.
  LargeSet clone() const;
  size_t memory_bytes(Sizing sizing) const { return integers.memory_bytes(sizing) + texts.memory_bytes(sizing); }
  uint64_t recode(uint64_t cursor, Bytes key) { return texts.recode(cursor, key); }
  bool free_some() { return integers.free_some() || texts.free_some(); }

  IntegerTree integers;
  MemberTree texts;
};

}  // namespace sardine
