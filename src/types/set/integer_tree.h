#pragma once

#include "store/tree/leaf_tree.h"
#include "types/set/integer_leaf.h"

namespace sardine {

// Holds any number of distinct integers in order, in a tree of IntegerLeaf blocks. An integer's rank is the number of
// smaller ones.
class IntegerTree {
 public:
  explicit IntegerTree(Storage& storage) : tree_(storage) {}

  size_t size() const { return tree_.size(); }
  bool contains(int64_t value) const;
  // Does what MemberTree::prefetch() does, for those members that are integers.
  void prefetch(std::span<const Bytes> members) const;
  int64_t at(size_t rank) const;
  // Visits the integers that are at least `from`, in order. Stops and returns false as soon as `visit` returns false.
  bool for_each(int64_t from, FunctionRef<bool(int64_t)> visit) const;

  // Does what simd::filter_sorted() does, with this tree as the other integers.
  int64_t* filter(std::span<const int64_t> sorted, simd::Keep keep, int64_t* to) const;

  // Returns the leaf that holds the integer of this rank. The view is good until the tree changes.
  IntegerLeaf leaf_at(size_t rank) const { return IntegerLeaf(tree_.view(tree_.at(rank))); }

  // These two add copies of integers, which must all be greater than those already in the tree.
  void append(IntegerLeaf leaf);
  void append_copy(const IntegerTree& other);
  // add() and remove() return whether the tree changed.
  bool add(int64_t value);
  bool remove(int64_t value);
  void remove_at(size_t rank);

  // Frees one leaf, and returns whether any remain.
  bool free_some();
  size_t memory_bytes(Sizing sizing) const;

 private:
  // Replaces the leaf at `path` with the integers of `leaf`, cut into as many leaves as they need.
  void split(const LeafTree::Path& path, IntegerLeaf leaf);
  void erase(const LeafTree::Path& path, size_t index);

  LeafTree tree_;
};

}  // namespace sardine
