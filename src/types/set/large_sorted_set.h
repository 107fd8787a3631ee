// A sorted set that is too large for one payload: a tree in the set's order, and an index from a member's hash to its
// leaf. So a member is stored once, as it is inline. A leaf is:
//
//   its number in the index (4 bytes) | ScoredRun
//
// The first few leaves are searched by their tags and left out of the index, and fewer of them as the set grows. The
// index's cost thus sets in gradually.
#pragma once

#include "store/leaf_index.h"
#include "store/leaf_tree.h"
#include "types/object.h"
#include "types/set/scored_run.h"

namespace sardine {

class LargeSortedSet {
 public:
  static constexpr Type kType = Type::kSortedSet;

  // Takes over the members. There must be one.
  LargeSortedSet(Storage& storage, const ScoredRun& run);

  // Hands all the members over, as one run appended to `out`.
  void give_up(Buffer& out);

  // Most of these are as SortedSet's.
  size_t size() const { return tree_.size(); }
  std::optional<ScoredPlace> find(const HashedMember& member) const;
  size_t count_before(const OrderBound& bound) const;
  void for_each(size_t first, size_t count, bool backwards, ScoredRun::Visitor visit) const;
  uint64_t scan(uint64_t cursor, size_t count, ScoredRun::Visitor visit) const;

  // The leaf that has the member of this rank.
  ScoredRun run_at(size_t rank) const;

  // These put in and take out a stored member, which they neither retain nor release.
  void insert(const HashedMember& member, double score, Bytes stored);
  void extract(const HashedMember& member, const ScoredPlace& place);
  void remove_range(size_t first, size_t count);

  LargeSortedSet clone() const;
  size_t memory_bytes(Sizing sizing) const;
  uint64_t recode(uint64_t cursor, Bytes key);
  bool free_some();

 private:
  using Number = LeafIndex::Number;
  using Path = LeafTree::Path;
  // Stands for a leaf's number, for members that are entering or leaving the set.
  static constexpr Number kNowhere = UINT32_MAX;

  MemberCoder coder() const { return MemberCoder(tree_.storage()); }
  Bytes leaf(Number number) const { return tree_.storage().arena.view(index_.leaf(number)); }
  Path path_to(const OrderBound& bound) const;

  void add_leaves(size_t rank, const ScoredRun& run, size_t first, size_t pieces, Number from);
  void erase(const Path& path, size_t first, size_t count);
  void erase_leaf(const Path& path);

  bool is_indexed(Number number) const { return number >= searched_leaves_ && number != kNowhere; }
  void reindex(uint64_t hash, Number from, Number to);
  void reindex(MemberRun members, Number from, Number to);
  void adjust_searched_leaves();

  LeafTree tree_;
  LeafIndex index_;
  Number searched_leaves_;
};

}  // namespace sardine
