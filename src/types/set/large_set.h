#pragma once

#include "types/object.h"
#include "types/set/integer_tree.h"
#include "types/set/member_tree.h"

namespace sardine {

// A set that is too large for one payload. Integers and other members lie apart, so neither changes how the other is
// stored.
struct LargeSet final : Object {
  explicit LargeSet(Storage& storage) : integers(storage), texts(storage) {}

  // As Set::scan().
  uint64_t scan(uint64_t cursor, size_t count, FunctionRef<void(Bytes)> visit) const;

  Type type() const override { return Type::kSet; }
  std::unique_ptr<Object> clone() const override;
  size_t memory_bytes() const override { return sizeof *this + integers.memory_bytes() + texts.memory_bytes(); }
  uint64_t recode(uint64_t cursor, Bytes key) override { return texts.recode(cursor, key); }
  bool shed() override { return integers.shed() || texts.shed(); }

  IntegerTree integers;
  MemberTree texts;
};

}  // namespace sardine
