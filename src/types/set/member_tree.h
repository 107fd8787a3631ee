#pragma once

#include "store/tree/leaf_tree.h"
#include "types/set/member_leaf.h"

namespace sardine {

// Holds any number of distinct members, in a tree of MemberLeaf blocks. Each leaf covers one range of hashes. A
// member's rank is its position in the tree, and `key` is always the set's key.
class MemberTree {
 public:
  // The tree's keys, which are also its cursors, are this many of a hash's top bits.
  static constexpr unsigned kCursorBits = 48;

  explicit MemberTree(Storage& storage) : tree_(storage) {}

  Storage& storage() const { return tree_.storage(); }
  size_t size() const { return tree_.size(); }
  bool contains(const HashedMember& member) const;
  // Starts loading the leaves for these members, if the tree is too large to stay in the processor's cache.
  void prefetch(std::span<const Bytes> members) const;
  // Returns the text of the member with this rank. It lies in the store or in `scratch`.
  Bytes at(size_t rank, Buffer& scratch) const;
  // Names the tree keys from `first` to `last`.
  struct KeyRange {
    uint64_t first = 0;
    uint64_t last = UINT64_MAX;
  };
  // Visits the leaves in order, each with a range that covers its members, until `visit` returns false.
  void for_each_leaf(FunctionRef<bool(MemberLeaf, KeyRange)> visit) const;
  // Does what MemberLeaf::find_all() does, for candidates that the range covers.
  void find_all(MemberLeaf candidates, KeyRange range, std::span<uint8_t> found) const;
  // Returns the leaf that holds the member of this rank. The view is good until the tree changes.
  MemberLeaf leaf_at(size_t rank) const { return MemberLeaf(tree_.view(tree_.at(rank))); }
  // Visits at most about `count` members from a cursor on, and returns the next cursor, or 0 after the last member.
  uint64_t scan(uint64_t cursor, size_t count, FunctionRef<void(Bytes)> visit) const;

  // Fills an empty tree with the leaf's members, and takes ownership of them.
  void adopt(MemberLeaf leaf);
  // Fills an empty tree with deep copies of another tree's members.
  void copy(const MemberTree& other);
  // Empties the tree, and appends all its members to `out` as one leaf, which then owns them.
  void give_up(Buffer& out);

  // add() and remove() return whether the tree changed.
  bool add(const HashedMember& member, Bytes key);
  bool remove(const HashedMember& member);
  void remove_at(size_t rank);

  // object.h describes these three functions.
  uint64_t recode(uint64_t cursor, Bytes key);
  bool free_some();
  size_t memory_bytes(Sizing sizing) const;

 private:
  MemberCoder coder() const { return MemberCoder(tree_.storage()); }
  // Replaces the leaf at `path` with `bytes`, cut into several leaves if it is too large for one.
  void write(const LeafTree::Path& path, Bytes bytes);
  void erase(const LeafTree::Path& path, size_t index);

  LeafTree tree_;
};

}  // namespace sardine
