#pragma once

#include "base/random.h"
#include "types/set/scored_run.h"
#include "types/value.h"

namespace sardine {

class LargeSortedSet;

// A sorted set: lead::kSortedSet and a ScoredRun, or a LargeSortedSet. Ranks count from the lowest score.
//
// A member that is passed in must not be a view of this value, and a visitor must not change it. No score is NaN.
class SortedSet : public Value {
 public:
  using Value::Value;
  using Visitor = ScoredRun::Visitor;
  static bool accepts(Type type) { return type == Type::kSortedSet; }

  size_t size() const;
  std::optional<double> score(Bytes member) const;
  size_t count_before(const OrderBound& bound) const;

  void for_each(Visitor visit) const { for_each(0, size(), false, visit); }
  // The ranks from `first` on must exist. Going backwards starts with the last of them.
  void for_each(size_t first, size_t count, bool backwards, Visitor visit) const;
  void visit_random(Random& random, Visitor visit) const { for_each(random.below(size()), 1, false, visit); }
  // Visits some members, and returns the next cursor, or 0 after the last. A walk from 0 sees every member that is
  // present throughout.
  uint64_t scan(uint64_t cursor, size_t count, Visitor visit) const;

  // The same, in order and a leaf at a time, for a set that does not change between calls.
  uint64_t visit_part(uint64_t cursor, FunctionRef<void(const StoredText& member, double score)> visit) const;

  // `decide` is shown the member's score, if it has one, and returns the score to give it, if any. It may throw.
  using Decision = FunctionRef<std::optional<double>(std::optional<double> current)>;
  void update(Bytes member, Decision decide);
  void assign(Bytes member, double score);
  bool remove(Bytes member);
  void remove_range(size_t first, size_t count);

  void discard();
  Cell duplicate() const;
  bool recode();
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const { return is_object() ? "skiplist" : "listpack"; }

 private:
  MemberCoder coder() const { return MemberCoder(*storage_); }
  ScoredRun run() const { return *this ? ScoredRun(payload().substr(1)) : ScoredRun(); }
  const LargeSortedSet& large() const;
  LargeSortedSet& edit_large();
  std::optional<ScoredPlace> find(const HashedMember& member) const;
  void insert(const HashedMember& member, double score, Bytes stored);
  void extract(const HashedMember& member, const ScoredPlace& place);
  void erase_inline(size_t first, size_t count);
  bool fits_inline(size_t count) const;
  void shrink_if_small();
};

}  // namespace sardine
