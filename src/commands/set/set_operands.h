#pragma once

#include <variant>
#include <vector>

#include "commands/common/detached.h"
#include "types/set/set.h"
#include "types/set/sorted_set.h"

namespace sardine {

// Presents a set or a sorted set as an input to a union, intersection or difference. A set's members all score 1.
class Operand {
 public:
  using Visitor = FunctionRef<bool(Bytes member, double score)>;  // Returns whether to go on.

  template <class Collection>
  explicit Operand(const Collection& collection) : value_(collection), size_(collection.size()) {}

  size_t size() const { return size_; }
  // Returns the set, or null if this is a sorted set.
  const Set* as_set() const { return std::get_if<Set>(&value_); }
  // Returns the sorted set if its scores count as they are, and otherwise null.
  const SortedSet* as_unweighted() const {
    return weight_ == 1 && !ignores_scores_ ? std::get_if<SortedSet>(&value_) : nullptr;
  }
  // Returns the score of each member of a set.
  double weight() const { return weight_; }
  void set_weight(double weight) { weight_ = weight; }
  // Makes all members score 1 before the weight is applied.
  void ignore_scores() { ignores_scores_ = true; }

  // Returns the member's score times the weight, which may be NaN, or nullopt if the member is absent.
  std::optional<double> score(Bytes member) const;
  // Visits each member with its score times the weight, until `visit` returns false. A NaN product is given as 0.
  void for_each(Visitor visit) const;

 private:
  double weighted(double own) const { return ignores_scores_ ? weight_ : own * weight_; }

  std::variant<Set, SortedSet> value_;
  size_t size_;
  double weight_ = 1;
  bool ignores_scores_ = false;
};

using Operands = std::vector<Operand>;

// Says how a member's scores in several operands are combined into one.
enum class Aggregate : uint8_t { kSum, kMin, kMax, kCount };

// These add the members of all the operands to an empty result, and call `check` after each.
void unite(const Operands& operands, Detached<Set>& result, FunctionRef<void()> check);
void unite(Call& c, const Operands& operands, Aggregate aggregate, Detached<SortedSet>& result,
           FunctionRef<void()> check);
// Returns the union in the order of a sorted set, with views of `texts`. Returns nothing if the operands are too large
// to be held unpacked.
std::optional<std::vector<ScoredMember>> unite_unpacked(const Operands& operands, Aggregate aggregate, Buffer& texts);
// Estimates how many members the union of the operands has, using constant memory.
size_t estimate_union_size(const Operands& operands);

// These functions visit each member of the result once, in no particular order, until `visit` returns false. `operands`
// must not be empty.
void visit_intersection(const Operands& operands, Aggregate aggregate, Operand::Visitor visit);
void visit_difference(Call& c, const Operands& operands, Operand::Visitor visit);

}  // namespace sardine
