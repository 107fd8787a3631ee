#pragma once

#include "base/random.h"
#include "types/prefetched_members.h"
#include "types/set/scored_leaf.h"
#include "types/value.h"

namespace sardine {

class LargeSortedSet;

struct ScoredMember {
  double score;
  Bytes text;

  // This is the order of a sorted set.
  bool operator<(const ScoredMember& other) const {
    return score != other.score ? score < other.score : text < other.text;
  }
};

// This is a handle on a sorted set. It is stored as a payload of lead::kSortedSet and a ScoredLeaf, or as a
// LargeSortedSet. Ranks count from the lowest score.
//
// A member that is passed in must not be a view of this value, and a visitor must not change the set. No score may be
// NaN.
class SortedSet : public Value {
 public:
  using Value::Value;
  using Visitor = ScoredLeaf::Visitor;
  static bool accepts(Type type) { return type == Type::kSortedSet; }

  size_t size() const;
  std::optional<double> score(Bytes member) const;
  // Starts loading what a search for these members will read, if the set is very large.
  void prefetch(Words members) const;
  // Returns the number of members that come before the bound.
  size_t count_before(const OrderBound& bound) const;

  void for_each(Visitor visit) const { for_each(0, size(), false, visit); }
  // Visits `count` members from rank `first` on, which must all exist. Going backwards starts with the last of those.
  void for_each(size_t first, size_t count, bool backwards, Visitor visit) const;
  // Goes forwards as for_each() does, but decodes and visits only the members whose scores pass the test.
  void for_each_where(size_t first, size_t count, FunctionRef<bool(double score)> passes, Visitor visit) const;
  // Visits one member, chosen at random. The set must be present.
  void visit_random(Random& random, Visitor visit) const { for_each(random.below(size()), 1, false, visit); }
  // Visits some members, and returns the next cursor, or 0 after the last. A scan from 0 sees every member that is
  // present throughout.
  uint64_t scan(uint64_t cursor, size_t count, Visitor visit) const;

  // Visits one leaf, in the set's order, and returns the next cursor, or 0 after the last. The first cursor is 0. The
  // set must be present, and must not change between calls.
  uint64_t visit_part(uint64_t cursor, FunctionRef<void(const StoredText& member, double score)> visit) const;

  // A Decision is given the member's score, if it has one. It returns the new score, or nothing to make no change.
  using Decision = FunctionRef<std::optional<double>(std::optional<double> current)>;
  // Adds the member or changes its score, as `decide` says. If `decide` throws, the set is unchanged.
  void update(Bytes member, Decision decide);
  void assign(Bytes member, double score);
  // Fills an absent set with distinct members that are in order. There must be at least one.
  void assign_sorted(std::span<const ScoredMember> members);
  // Removes a member, and returns whether it was there.
  bool remove(Bytes member);
  // Removes `count` members from rank `first` on, which must all exist.
  void remove_range(size_t first, size_t count);

  void discard();
  Cell duplicate() const;
  bool recode();
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const { return is_object() ? "skiplist" : "listpack"; }

 private:
  MemberCoder coder() const { return MemberCoder(*storage_); }
  // Returns the only leaf of a set that is stored as a payload.
  ScoredLeaf inline_leaf() const { return *this ? ScoredLeaf(payload().substr(1)) : ScoredLeaf(); }
  const LargeSortedSet& large() const;
  LargeSortedSet& edit_large();
  void for_each_leaf(size_t first, size_t count, bool backwards, ScoredLeaf::PartVisitor visit) const;
  std::optional<ScoredPlace> find(const HashedMember& member) const;
  void insert(const HashedMember& member, double score, Bytes stored);
  // Removes the member that find() found at `place`, without releasing it. The caller then owns the stored member.
  void extract(const HashedMember& member, const ScoredPlace& place);
  // Removes members from a set that is stored as a payload, without releasing them.
  void erase_inline(size_t first, size_t count);
  // Returns whether the settings allow a payload to hold this many members.
  bool fits_inline(size_t count) const;
  // Turns a LargeSortedSet back into a payload if it is down to half of what a payload may hold.
  void shrink_if_small();
};

}  // namespace sardine
