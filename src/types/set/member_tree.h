#pragma once

#include "store/leaf_tree.h"
#include "types/set/member_run.h"

namespace sardine {

// Any number of distinct members: a tree whose leaves are MemberRuns, each for one stretch of the hashes.
class MemberTree {
 public:
  static constexpr unsigned kCursorBits = 48;

  explicit MemberTree(Storage& storage) : tree_(storage) {}

  Storage& storage() const { return tree_.storage(); }
  size_t size() const { return tree_.size(); }
  bool contains(const HashedMember& member) const;
  // The result lies in the store or in `scratch`.
  Bytes at(size_t rank, Buffer& scratch) const;
  void for_each_run(FunctionRef<bool(MemberRun)> visit) const;  // The visitor returns whether to go on.
  // The leaf that has the member of this rank.
  MemberRun run_at(size_t rank) const { return MemberRun(tree_.view(tree_.at(rank))); }
  // Visits at most about `count` members from a cursor on, and returns the next cursor, or 0 after the last member.
  uint64_t scan(uint64_t cursor, size_t count, FunctionRef<void(Bytes)> visit) const;

  // These need an empty tree. The first takes over the members.
  void adopt(MemberRun run);
  void copy(const MemberTree& other);
  // Hands all the members over, as one run appended to `out`.
  void give_up(Buffer& out);

  bool add(const HashedMember& member, Bytes key);
  bool remove(const HashedMember& member);
  void remove_at(size_t rank);

  uint64_t recode(uint64_t cursor, Bytes key);
  bool free_some();
  size_t memory_bytes(Sizing sizing) const;

 private:
  MemberCoder coder() const { return MemberCoder(tree_.storage()); }
  void write(const LeafTree::Path& path, Bytes leaf);
  void erase(const LeafTree::Path& path, size_t index);

  LeafTree tree_;
};

}  // namespace sardine
