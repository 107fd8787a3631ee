// A LargeSortedSet holds a sorted set that is too large for one payload. It has a tree in the set's order, and an index
// from a member's hash to its leaf, so each member is stored only once, as in the small form. A leaf is:
//
//   its number in the index (4 bytes) | ScoredLeaf
//
// The first few leaves are left out of the index, and are searched by their members' tags (one byte of each hash)
// instead. Fewer leaves are left out as the set grows, so the cost of the index sets in gradually.
#pragma once

#include "store/tree/leaf_index.h"
#include "store/tree/leaf_tree.h"
#include "types/object.h"
#include "types/set/scored_leaf.h"

namespace sardine {

class LargeSortedSet {
 public:
  static constexpr Type kType = Type::kSortedSet;

  // Takes ownership of the leaf's members. The leaf must not be empty.
  LargeSortedSet(Storage& storage, const ScoredLeaf& leaf);

  // Appends all the members to `out` as one ScoredLeaf, which then owns them. This object may only be freed afterwards.
  void give_up(Buffer& out);

  // These behave like the SortedSet functions with the same names, except that for_each_leaf() needs a `count` above 0.
  size_t size() const { return tree_.size(); }
  std::optional<ScoredPlace> find(const HashedMember& member) const;
  size_t count_before(const OrderBound& bound) const;
  void prefetch(std::span<const Bytes> members) const;
  void for_each_leaf(size_t first, size_t count, bool backwards, ScoredLeaf::PartVisitor visit) const;
  uint64_t scan(uint64_t cursor, size_t count, ScoredLeaf::Visitor visit) const;

  // Returns the leaf that holds the member of this rank. The view is good until the set changes.
  ScoredLeaf leaf_at(size_t rank) const;

  // Takes ownership of the leaf's members, which must all come after those in the set.
  void append(const ScoredLeaf& leaf);
  // Adds a member that is not in the set, and takes ownership of `stored`, its form from MemberCoder.
  void insert(const HashedMember& member, double score, Bytes stored);
  // Removes the member that find() found at `place`, without releasing it. The caller then owns the stored member.
  void extract(const HashedMember& member, const ScoredPlace& place);
  // Removes and releases `count` members, starting at rank `first`.
  void remove_range(size_t first, size_t count);

  // object.h describes these four functions.
  LargeSortedSet clone() const;
  size_t memory_bytes(Sizing sizing) const;
  uint64_t recode(uint64_t cursor, Bytes key);
  bool free_some();

 private:
  using Number = LeafIndex::Number;
  using Path = LeafTree::Path;
  // This takes the place of a leaf's number for members that are entering or leaving the set.
  static constexpr Number kNowhere = UINT32_MAX;

  MemberCoder coder() const { return MemberCoder(tree_.storage()); }
  Bytes leaf_bytes(Number number) const { return tree_.storage().arena.view(index_.leaf(number)); }
  Path path_to(const OrderBound& bound) const;

  // Inserts the members of `leaf` from index `first` on at `rank`, as `pieces` new leaves. `from` is the number of the
  // leaf that those members are leaving, or kNowhere.
  void add_leaves(size_t rank, const ScoredLeaf& leaf, size_t first, size_t pieces, Number from);
  void erase(const Path& path, size_t first, size_t count);
  void erase_leaf(const Path& path);

  bool is_indexed(Number number) const { return number >= searched_leaves_ && number != kNowhere; }
  // These update the index for one member, or several, moving from the leaf numbered `from` to the leaf numbered `to`.
  void reindex(uint64_t hash, Number from, Number to);
  void reindex(MemberLeaf members, Number from, Number to);
  // Moves leaves into or out of the index, so that the number left out suits the set's size.
  void adjust_searched_leaves();

  LeafTree tree_;
  LeafIndex index_;
  // The leaves with numbers below this are not in the index.
  Number searched_leaves_;
};

}  // namespace sardine
