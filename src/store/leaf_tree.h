#pragma once

#include <optional>
#include <span>

#include "base/function_ref.h"
#include "store/storage.h"

namespace sardine {

// How much a leaf may hold.
struct LeafLimits {
  size_t count;
  size_t bytes;
};

// A counted B+ tree over packed leaves, each a block. It knows how many elements a leaf has, which is never none, and a
// key that is no more than theirs and no less than the previous leaf's. Its owner packs, splits and joins the leaves.
//
// The nodes are blocks too. A copy of the tree refers to the same blocks, and only erasing its leaves frees them.
class LeafTree {
  struct Child {
    uint64_t key;  // Means nothing in a node's first child.
    size_t count;
    BlockId block;  // A leaf at the lowest level, and otherwise a node.
  };
  using Node = std::span<const Child>;

 public:
  // The way to one leaf. It is good until a leaf is added or erased.
  class Path {
   public:
    Path() {}  // NOLINT(modernize-use-equals-default): `= default` could zero all the steps.

    BlockId block() const { return block_; }
    size_t count() const {
      return depth_ == 0 ? lone_count_ : steps_[depth_ - 1].children[steps_[depth_ - 1].index].count;
    }
    uint64_t key() const;
    // How many elements lie before the leaf.
    size_t rank() const;
    bool is_first() const;
    bool is_last() const;

    // These return false, and stay, at the tree's end.
    bool next() { return step(true); }
    bool previous() { return step(false); }

   private:
    friend class LeafTree;

    struct Step {
      const Child* children;
      size_t size;
      size_t index;
      BlockId node;
    };

    bool step(bool forwards);
    // Fills the steps from this level down, starting at a node.
    template <class Choose>
    void descend(size_t level, BlockId node, Choose choose);

    const Arena* arena_ = nullptr;
    BlockId block_ = BlockId::kNone;
    size_t lone_count_ = 0;  // For a leaf that is the whole tree, and so has no step above it.
    size_t depth_ = 0;
    std::array<Step, 24> steps_;
  };

  explicit LeafTree(Storage& storage) : storage_(&storage) {}

  Storage& storage() const { return *storage_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Bytes view(const Path& path) const { return storage_->arena.view(path.block()); }

  // The tree must not be empty. These find the last leaf that starts at or before some place, or else the first leaf.
  Path find(uint64_t key) const;
  // `starts_before` decides for the leaves whose keys are from `low` to `high`.
  Path find(uint64_t low, uint64_t high, FunctionRef<bool(BlockId)> starts_before) const;
  // Leaves in `rank` the element's place in the leaf.
  Path at(size_t& rank) const;
  Path last() const;
  void for_each(FunctionRef<bool(Bytes leaf)> visit) const;  // The visitor returns whether to go on.

  // `leaf` must not lie in the tree.
  void write(const Path& path, Bytes leaf, size_t count);
  // Adds a leaf after the first `rank` elements, which must be the end of a leaf. A leaf can go in front of all others
  // only in a tree whose keys are all 0.
  BlockId insert(size_t rank, uint64_t key, Bytes leaf, size_t count);
  void erase(const Path& path);

  // Into how many leaves this much has to be cut.
  size_t pieces(size_t count, size_t bytes, LeafLimits limits) const;
  // If this leaf is sparse and would fit with a neighbour, the first of the two. Joining them is up to the owner.
  std::optional<Path> pair_to_join(const Path& path, LeafLimits limits) const;

  // Frees the last leaf, if there is one, after `release` sees it. Returns whether any remain.
  bool free_last(FunctionRef<void(Bytes leaf)> release);
  void clear(FunctionRef<void(Bytes leaf)> release);
  // `outside` tells what a leaf's elements own elsewhere.
  size_t memory_bytes(Sizing sizing, FunctionRef<size_t(Bytes leaf)> outside) const;

 private:
  size_t fanout() const;
  size_t most_elements(LeafLimits limits) const;
  template <class Choose>
  Path path_by(Choose choose) const;
  static Node node_in(const Arena& arena, BlockId node);
  // A lone leaf may have been written since its path was taken.
  size_t count_of(const Path& path) const { return height_ == 0 ? size_ : path.count(); }
  Child* edit_node(BlockId node) { return &storage_->arena.edit_as<Child>(node); }
  void splice_node(BlockId node, size_t index, size_t removed, Node inserted);
  Child split_off(BlockId full);
  void join_if_sparse(BlockId parent, size_t index);

  Storage* storage_;
  size_t size_ = 0;
  BlockId root_ = BlockId::kNone;
  uint32_t height_ = 0;  // The levels of nodes. A lone leaf is the root itself.
};

}  // namespace sardine
