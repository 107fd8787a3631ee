#pragma once

#include <optional>
#include <span>

#include "base/function_ref.h"
#include "store/storage.h"

namespace sardine {

// Says how many elements and bytes a leaf may hold.
struct LeafLimits {
  size_t count;
  size_t bytes;
};

// A LeafTree is a counted B+ tree over packed leaves, each of which is a block. For each leaf it keeps the number of
// elements, which is never 0, and a key. No element of the leaf has a lower key than that, and no element of the
// previous leaf has a higher one. The tree's owner packs, splits and joins the leaves.
//
// The nodes are blocks too. A copy of the tree refers to the same blocks, and only erasing its leaves frees them.
class LeafTree {
  struct Child {
    uint64_t key;   // This is ignored in a node's first child.
    size_t count;   // This many elements lie under the child.
    BlockId block;  // A leaf at the lowest level, and otherwise a node.
  };
  using Node = std::span<const Child>;

 public:
  // Records the way from the root to one leaf. It is good until a leaf is added or erased, or the arena is compacted.
  class Path {
   public:
    Path() {}  // NOLINT(modernize-use-equals-default): `= default` could zero all the steps.

    BlockId block() const { return block_; }
    size_t count() const {
      return depth_ == 0 ? lone_count_ : steps_[depth_ - 1].children[steps_[depth_ - 1].index].count;
    }
    // Returns the leaf's key, which is 0 for the first leaf.
    uint64_t key() const;
    // Returns how many elements lie before the leaf.
    size_t rank() const;
    bool is_first() const;
    bool is_last() const;

    // These move to the adjacent leaf. If there is none, they return false and leave the path as it is.
    bool next() { return step(true); }
    bool previous() { return step(false); }

   private:
    friend class LeafTree;

    // Records one node on the way: its children, how many there are, and which of them the path takes.
    struct Step {
      const Child* children;
      size_t size;
      size_t index;
      BlockId node;
    };

    // Does the work of next() and previous(), and returns whether there was a leaf to move to.
    bool step(bool forwards);
    // Fills the steps from this level down, starting at a node. `choose` returns which child to take in each node.
    template <class Choose>
    void descend(size_t level, BlockId node, Choose choose);

    const Arena* arena_ = nullptr;
    BlockId block_ = BlockId::kNone;
    size_t lone_count_ = 0;  // The count of a leaf that is the whole tree, and so has no step above it.
    size_t depth_ = 0;
    std::array<Step, 24> steps_;
  };

  explicit LeafTree(Storage& storage) : storage_(&storage) {}

  Storage& storage() const { return *storage_; }
  // Returns the number of elements in all the leaves.
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // Returns the leaf's bytes. The view is good until the leaf is written or erased, or the arena is compacted.
  Bytes view(const Path& path) const { return storage_->arena.view(path.block()); }

  // Returns the last leaf whose key is at most `key`, or else the first leaf. The tree must not be empty for any of the
  // four functions that return a Path.
  Path find(uint64_t key) const;
  // Returns the last leaf that starts at or before the place that the caller seeks, or else the first leaf. A leaf
  // whose key is below `low` starts before that place, and one whose key is above `high` starts after it. For a leaf in
  // between, `starts_before` must return whether it starts at or before the place.
  Path find(uint64_t low, uint64_t high, FunctionRef<bool(BlockId)> starts_before) const;
  // Returns the leaf that holds the element with this rank, which must be below size(). It sets `rank` to the element's
  // position within that leaf.
  Path at(size_t& rank) const;
  Path last() const;
  // Starts loading the front of the leaf that find() would return for each key.
  void prefetch(std::span<const uint64_t> keys) const;
  // Calls `visit` for each leaf in order, until it returns false.
  void for_each(FunctionRef<bool(Bytes leaf)> visit) const;

  // Replaces a leaf's bytes and its count of elements, which must not be 0. `leaf` must not lie in the tree.
  void write(const Path& path, Bytes leaf, size_t count);
  // Adds a leaf after the first `rank` elements, and returns its block. That position must not be inside a leaf. A leaf
  // can go in front of all others only in a tree whose keys are all 0.
  BlockId insert(size_t rank, uint64_t key, Bytes leaf, size_t count);
  // Removes the leaf and frees its block.
  void erase(const Path& path);

  // Returns how many leaves are needed for this many elements and bytes.
  size_t pieces(size_t count, size_t bytes, LeafLimits limits) const;
  // If the leaf is sparse and would fit in one leaf with a neighbour, returns the first of the two. Joining them is up
  // to the owner. It returns nothing for the tree's first and last leaves.
  std::optional<Path> pair_to_join(const Path& path, LeafLimits limits) const;

  // Calls `release` with the last leaf, if there is one, and then frees it. Returns whether any leaves remain.
  bool free_last(FunctionRef<void(Bytes leaf)> release);
  // Frees every leaf, after calling `release` with it.
  void clear(FunctionRef<void(Bytes leaf)> release);
  // Returns an estimate of the tree's memory. `outside` must return the memory that a leaf's elements own elsewhere.
  size_t memory_bytes(Sizing sizing, FunctionRef<size_t(Bytes leaf)> outside) const;

 private:
  // Returns the most children that a node may have.
  size_t fanout() const;
  // Returns the most elements that a leaf may have. In a stress test that is a small number, whatever the limits.
  size_t most_elements(LeafLimits limits) const;
  // Returns the path from the root that takes, in each node, the child whose index `choose` returns.
  template <class Choose>
  Path path_by(Choose choose) const;
  static Node node_in(const Arena& arena, BlockId node);
  // Returns the leaf's count of elements. A path's own count is stale if the tree's only leaf has since been written.
  size_t count_of(const Path& path) const { return height_ == 0 ? size_ : path.count(); }
  Child* edit_node(BlockId node) { return &storage_->arena.edit_as<Child>(node); }
  // Replaces `removed` children at `index` with `inserted`, which must not lie in the node.
  void splice_node(BlockId node, size_t index, size_t removed, Node inserted);
  // Moves the second half of the node's children to a new node, and returns that node for the parent to take.
  Child split_off(BlockId full);
  // Joins the parent's child at this index to the one before it, if the two fill at most three quarters of a node.
  void join_if_sparse(BlockId parent, size_t index);

  Storage* storage_;
  size_t size_ = 0;
  BlockId root_ = BlockId::kNone;
  uint32_t height_ = 0;  // The levels of nodes. A lone leaf is the root itself.
};

}  // namespace sardine
