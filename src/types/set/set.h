#pragma once

#include <span>
#include <vector>

#include "base/function_ref.h"
#include "base/random.h"
#include "simd/kernels.h"
#include "types/prefetched_members.h"
#include "types/stored_text.h"
#include "types/value.h"

namespace sardine {

struct LargeSet;

// This is a handle on a set, which is stored as one payload or as a LargeSet. A member's rank is its position in the
// set: integers come first, in order, and then the other members.
//
// A member that is passed in must not be a view of this value, and a visitor must not change the set.
class Set : public Value {
 public:
  using Value::Value;
  static bool accepts(Type type) { return type == Type::kSet; }

  size_t size() const;
  bool contains(Bytes member) const;
  // Starts loading what a search for these members will read, if the set is very large.
  void prefetch(Words members) const;
  // Visits the member with this rank, which must be below size().
  void visit_at(size_t rank, FunctionRef<void(Bytes member)> visit) const;
  // Visits one member, chosen at random. The set must be present.
  void visit_random(Random& random, FunctionRef<void(Bytes)> visit) const { visit_at(random.below(size()), visit); }
  void for_each(FunctionRef<void(Bytes member)> visit) const;
  // Visits members until `visit` returns false.
  void for_each_while(FunctionRef<bool(Bytes member)> visit) const;
  // Does the same for the members that all the other sets have, or for those that none of them has.
  void for_each_filtered(std::span<const Set* const> others, simd::Keep keep,
                         FunctionRef<bool(Bytes member)> visit) const;
  // Visits some members, and returns the next cursor, or 0 after the last. A small set is visited whole, and a large
  // one about `count` members at a time. A scan from 0 sees every member that is present throughout.
  uint64_t scan(uint64_t cursor, size_t count, FunctionRef<void(Bytes member)> visit) const;

  // Visits one leaf, and returns the next cursor, or 0 after the last. The first cursor is 0. The set must be present,
  // and must not change between calls.
  uint64_t visit_part(uint64_t cursor, StoredTextVisitor visit) const;

  // add() and remove() return whether the set changed. add_all() returns the number of members that were new.
  bool add(Bytes member);
  size_t add_all(std::span<const Bytes> members);
  // Adds these integers, and may change the vector.
  void add_integers(std::vector<int64_t>& values);
  bool remove(Bytes member);
  // Removes the members with these ranks. They must be in falling order, since a removal can change any higher rank.
  void remove_at(std::span<const size_t> ranks);

  void discard();
  Cell duplicate() const;
  bool recode();
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const;

 private:
  struct Parts;

  // Returns the two parts of a small set's payload: the leaf of its integers, and the leaf of its other members.
  Parts parts() const;
  const LargeSet& large() const;
  LargeSet& edit_large();
  // These are the halves of for_each_filtered(). The first returns false if `visit` did.
  bool for_each_filtered_integer(std::span<const Set* const> others, simd::Keep keep,
                                 FunctionRef<bool(Bytes)> visit) const;
  void for_each_filtered_text(std::span<const Set* const> others, simd::Keep keep,
                              FunctionRef<bool(Bytes)> visit) const;
  // Leaves in `sorted` only the integers that the set has, or only those that it lacks.
  void filter(std::vector<int64_t>& sorted, simd::Keep keep) const;
  bool add_integer(int64_t value);
  bool add_text(Bytes text);
  // Removes the member with this rank from a set that is stored as a payload.
  void remove_inline(size_t rank);
  void set_parts(Bytes integers, Bytes texts);
  // Stores these two leaves as the set: in a payload if they fit in one, and otherwise in a new LargeSet.
  void grow_to(Bytes integers, Bytes texts);
  // Returns whether the settings allow a payload to hold this many integers and this many other members.
  bool fits_inline(size_t integers, size_t texts) const;
  // Turns a LargeSet back into a payload if it is down to half of what a payload may hold.
  void shrink_if_small();
};

}  // namespace sardine
