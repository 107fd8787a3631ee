#pragma once

#include "store/tree/leaf_tree.h"

namespace sardine::stream {

// Holds objects in the order of their names. Each leaf of its tree is one object, followed by its name.
//
// A reference to an object or its name is good until the object is erased, or until blocks move between commands.
template <class T>
class NameMap {
 public:
  explicit NameMap(Storage& storage) : tree_(storage) {}

  size_t size() const { return tree_.size(); }
  bool empty() const { return tree_.empty(); }

  // Returns the block of the object with this name, or kNone if there is none.
  BlockId find(Bytes name) const {
    if (empty()) return BlockId::kNone;
    const BlockId block = path_near(name).block();
    return name_in(block) == name ? block : BlockId::kNone;
  }
  BlockId block_at(size_t rank) const { return tree_.at(rank).block(); }

  const T& view(BlockId block) const { return arena().template view_as<T>(block); }
  T& edit(BlockId block) const { return arena().template edit_as<T>(block); }
  Bytes name_in(BlockId block) const { return arena().view(block).substr(sizeof(T)); }

  void for_each(FunctionRef<void(Bytes name, const T&)> visit) const {
    tree_.for_each([&](Bytes leaf) {
      visit(leaf.substr(sizeof(T)), *reinterpret_cast<const T*>(leaf.data()));
      return true;
    });
  }

  // Adds a copy of the object, and returns its block. The name must be new.
  BlockId add(Bytes name, const T& object) {
    static_assert(std::is_trivially_copyable_v<T>);
    size_t rank = 0;
    if (!empty()) {
      const LeafTree::Path path = path_near(name);
      rank = path.rank() + (name_in(path.block()) < name ? 1 : 0);
    }
    Scratch leaf;
    leaf.append_fixed(object);
    leaf.append(name);
    return tree_.insert(rank, 0, leaf.view(), 1);
  }

  // Erases the object with this name, which must exist. The caller must free whatever the object owns.
  void erase(Bytes name) { tree_.erase(path_near(name)); }

  // Frees some of what the last object owns, and erases the object once it owns nothing. Returns whether any objects
  // remain.
  bool free_some() {
    if (empty()) return false;
    if (!edit(tree_.last().block()).free_some()) tree_.erase(tree_.last());
    return !empty();
  }

  size_t memory_bytes(Sizing sizing) const {
    return tree_.memory_bytes(
        sizing, [&](Bytes leaf) { return reinterpret_cast<const T*>(leaf.data())->memory_bytes(sizing); });
  }

 private:
  Arena& arena() const { return tree_.storage().arena; }
  // Returns the path to the last object whose name is not after `name`, or to the first object if there is none.
  LeafTree::Path path_near(Bytes name) const {
    return tree_.find(0, 0, [&](BlockId block) { return name_in(block) <= name; });
  }

  LeafTree tree_;
};

}  // namespace sardine::stream
