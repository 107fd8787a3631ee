#pragma once

#include "store/tree/leaf_tree.h"
#include "types/stream/id_leaf.h"

namespace sardine::stream {

// Holds any number of records in the order of their stream ids, in a tree of IdLeaf blocks. It does not interpret their
// values. Any view that it returns is good until the map changes.
class IdMap {
 public:
  explicit IdMap(Storage& storage) : tree_(storage) {}

  size_t size() const { return tree_.size(); }
  bool empty() const { return tree_.empty(); }
  size_t leaf_count() const { return leaf_count_; }

  std::optional<Bytes> find(StreamId id) const { return leaf_near(id).find(id); }
  void for_each(const StreamRange& range, RecordVisitor visit) const;

  // Adds a record, or replaces the one with the same id. It splits leaves as needed to keep them short.
  void put(const Record& record);
  // Removes the record with this id, if there is one.
  void erase(StreamId id);

  // The functions from here on are for an owner that decides for itself where the leaves end.
  //
  // Returns the leaf that holds the id, or would hold it. The leaf is empty only if the map is.
  IdLeaf leaf_near(StreamId id) const { return empty() ? IdLeaf() : IdLeaf(tree_.view(path_near(id))); }
  // Replaces the leaf that leaf_near() returns for the id. An empty `leaf` removes it.
  void replace_leaf_near(StreamId id, Bytes leaf);
  // Adds a leaf after all the others. It must not be empty.
  void push_leaf(Bytes leaf) { insert_leaf(size(), leaf); }
  void for_each_leaf(FunctionRef<void(IdLeaf)> visit) const;
  // A record's rank is its index in order of id. Calls `change` with the leaf that holds the record of this rank, and
  // returns the rank of that leaf's first record. `change` writes a leaf with the same ids to replace it, or nothing.
  size_t rewrite_leaf(size_t rank, FunctionRef<void(IdLeaf, Buffer&)> change);

  // Calls `release` with the last leaf, if there is one, and frees that leaf. Returns whether any leaves remain.
  bool free_last(FunctionRef<void(IdLeaf)> release);
  // Returns the memory that the map takes. `outside` returns the memory that a leaf's values own elsewhere.
  size_t memory_bytes(Sizing sizing, FunctionRef<size_t(IdLeaf)> outside) const;

 private:
  // Returns the path to the leaf that holds the id, or would hold it. The map must not be empty.
  LeafTree::Path path_near(StreamId id) const;
  void insert_leaf(size_t rank, Bytes leaf);
  void replace_leaf(const LeafTree::Path& path, Bytes leaf);

  LeafTree tree_;
  size_t leaf_count_ = 0;
};

}  // namespace sardine::stream
