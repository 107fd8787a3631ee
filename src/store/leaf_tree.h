#pragma once

#include <optional>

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
class LeafTree {
  struct Child;
  using Node = std::vector<Child>;
  struct Child {
    uint64_t key = 0;  // Means nothing in a node's first child.
    size_t count = 0;
    BlockId block = BlockId::kNone;  // A child has this or a node.
    std::unique_ptr<Node> node;
  };

 public:
  // The way to one leaf. It is good until a leaf is added or erased.
  class Path {
   public:
    Path() {}  // NOLINT(modernize-use-equals-default): `= default` could zero all the steps.

    BlockId block() const { return leaf().block; }
    size_t count() const { return leaf().count; }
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
      const Node* node;
      size_t index;
    };

    const Child& leaf() const { return (*steps_[depth_ - 1].node)[steps_[depth_ - 1].index]; }
    bool step(bool forwards);
    template <class Choose>
    void descend(const Node* node, Choose choose);

    size_t depth_ = 0;
    std::array<Step, 24> steps_;
  };

  explicit LeafTree(Storage& storage) : storage_(&storage) {}
  LeafTree(const LeafTree&) = delete;
  LeafTree& operator=(const LeafTree&) = delete;
  ~LeafTree();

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
  // Adds a leaf after the first `rank` elements, which must be the end of a leaf.
  BlockId insert(size_t rank, uint64_t key, Bytes leaf, size_t count);
  void erase(const Path& path);

  // Into how many leaves this much has to be cut.
  size_t pieces(size_t count, size_t bytes, LeafLimits limits) const;
  // If this leaf is sparse and would fit with a neighbour, the first of the two. Joining them is up to the owner.
  std::optional<Path> pair_to_join(const Path& path, LeafLimits limits) const;

  // Frees some leaves, each after `release` sees it. Returns whether any remain.
  bool shed(size_t leaves, FunctionRef<void(Bytes leaf)> release);

  // `outside` tells what a leaf's elements own elsewhere. A large tree is sampled.
  size_t memory_bytes(FunctionRef<size_t(Bytes leaf)> outside) const;

 private:
  size_t fanout() const;
  size_t most_elements(LeafLimits limits) const;
  void insert_under(Node& node, const Path::Step* step, Child leaf);
  void erase_under(Node& node, const Path::Step* step, size_t count);
  static Child split_off(Child& full);

  Storage* storage_;
  Node root_;
  size_t size_ = 0;
};

}  // namespace sardine
