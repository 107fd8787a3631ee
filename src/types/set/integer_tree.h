#pragma once

#include "store/leaf_tree.h"
#include "types/set/integer_run.h"

namespace sardine {

// Any number of distinct integers, in order: a tree whose leaves are IntegerRuns.
class IntegerTree {
 public:
  explicit IntegerTree(Storage& storage) : tree_(storage) {}

  size_t size() const { return tree_.size(); }
  bool contains(int64_t value) const;
  int64_t at(size_t rank) const;
  // The visitor returns whether to go on, and so does this.
  bool for_each(int64_t from, FunctionRef<bool(int64_t)> visit) const;

  // The leaf that has the integer of this rank.
  IntegerRun run_at(size_t rank) const { return IntegerRun(tree_.view(tree_.at(rank))); }

  // They must be above all that are here.
  void append(IntegerRun run);
  void append_copy(const IntegerTree& other);
  bool add(int64_t value);
  bool remove(int64_t value);
  void remove_at(size_t rank);

  bool free_some();
  size_t memory_bytes(Sizing sizing) const;

 private:
  void split(const LeafTree::Path& path, IntegerRun run);
  void erase(const LeafTree::Path& path, size_t index);

  LeafTree tree_;
};

}  // namespace sardine
