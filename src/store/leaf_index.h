// Numbers the leaves of a LeafTree, and tells from an element's hash which leaf holds it, in four bytes an element.
//
// It is a linear-hashing table with two pages for each leaf, and a page is a block of 32-bit words:
//
//   the hash's high bits | the leaf's number, in place of the low bits that chose the page
//
// So each time the leaves double, the number gains the bit that splitting the pages takes from the hash.
#pragma once

#include <array>

#include "base/function_ref.h"
#include "store/block_array.h"

namespace sardine {

class LeafIndex {
 public:
  using Number = uint32_t;

  explicit LeafIndex(Arena& arena) : slots_(arena) {}

  Number leaf_count() const { return static_cast<Number>(slots_.size()); }
  BlockId leaf(Number number) const { return slots_[number].leaf; }
  void set_leaf(Number number, BlockId block) { slots_.set(number, {block, slots_[number].pages}); }
  void push_leaf(BlockId block);
  // No element may still be in the last leaf.
  void pop_leaf();

  void add(uint32_t hash, Number number);
  void remove(uint32_t hash, Number number);
  void move(uint32_t hash, Number from, Number to);
  void prefetch(uint32_t hash) const;

  // Offers the leaves that may hold the element, until `holds` returns true. There must be a leaf.
  bool find(uint32_t hash, FunctionRef<bool(Number)> holds) const;

  // The low bits that all hashes in this one's page share.
  uint32_t page_mask(uint32_t hash) const;
  // Adds the leaves of the hashes that share these bits with it, which include those.
  void list_leaves(uint32_t hash, uint32_t shared_bits, std::vector<Number>& numbers) const;

  // Frees the last leaf's share of the index, to take it apart. Returns whether more remains.
  bool free_some();
  size_t memory_bytes() const;

 private:
  struct Slot {
    BlockId leaf;
    std::array<BlockId, 2> pages{};  // kNone when empty.
  };

  Arena& arena() const { return slots_.arena(); }
  BlockId page(size_t index) const { return slots_[index / 2].pages[index % 2]; }
  void set_page(size_t index, BlockId block);
  Bytes words(size_t index) const {
    const BlockId block = page(index);
    return block == BlockId::kNone ? Bytes() : arena().view(block);
  }
  void set_words(size_t index, Bytes contents);
  char* word_of(uint32_t hash, Number number);
  void split_into(uint32_t added);
  void merge_away(uint32_t last);

  BlockArray<Slot> slots_;
};

}  // namespace sardine
