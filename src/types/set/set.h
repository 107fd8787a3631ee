#pragma once

#include <span>

#include "base/function_ref.h"
#include "base/random.h"
#include "types/stored_text.h"
#include "types/value.h"

namespace sardine {

struct LargeSet;

// A set: one payload, or a LargeSet. Integers come first, in order, and then the other members.
//
// A member that is passed in must not be a view of this value, and a visitor must not change it.
class Set : public Value {
 public:
  using Value::Value;
  static bool accepts(Type type) { return type == Type::kSet; }

  size_t size() const;
  bool contains(Bytes member) const;
  void visit_at(size_t rank, FunctionRef<void(Bytes member)> visit) const;
  void visit_random(Random& random, FunctionRef<void(Bytes)> visit) const { visit_at(random.below(size()), visit); }
  void for_each(FunctionRef<void(Bytes member)> visit) const;
  void for_each_while(FunctionRef<bool(Bytes member)> visit) const;
  // Visits some members, about `count` where it has the choice, and returns the next cursor, or 0 after the last. A
  // walk from 0 sees every member that is present throughout.
  uint64_t scan(uint64_t cursor, size_t count, FunctionRef<void(Bytes member)> visit) const;

  // The same, a leaf at a time, for a set that does not change between calls.
  uint64_t visit_part(uint64_t cursor, StoredTextVisitor visit) const;

  // These return whether the set changed, or by how many members.
  bool add(Bytes member);
  size_t add_all(std::span<const Bytes> members);
  bool remove(Bytes member);
  // The ranks must be falling, as removing a member leaves only the lower ones as they were.
  void remove_at(std::span<const size_t> ranks);

  void discard();
  Cell duplicate() const;
  bool recode();
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const;

 private:
  struct Parts;

  Parts parts() const;
  const LargeSet& large() const;
  LargeSet& edit_large();
  bool add_integer(int64_t value);
  bool add_text(Bytes text);
  void remove_inline(size_t rank);
  void set_parts(Bytes integers, Bytes texts);
  void grow_to(Bytes integers, Bytes texts);
  bool fits_inline(size_t integers, size_t texts) const;
  void shrink_if_small();
};

}  // namespace sardine
