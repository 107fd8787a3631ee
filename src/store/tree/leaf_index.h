// A LeafIndex numbers the leaves of a LeafTree, and tells from an element's hash which leaf holds it. It takes four
// bytes for each element.
//
// It is a linear-hashing table with two pages for each leaf, and a page is a block of 32-bit words:
//
//   high bits: those of the element's hash | low bits: the number of the element's leaf
//
// The hash's low bits chose the page, so the word need not store them. Each time the leaves double, one more bit of the
// hash chooses the page. That frees the one more bit that a leaf's number then needs.
#pragma once

#include <array>

#include "base/function_ref.h"
#include "store/arena/block_array.h"

namespace sardine {

class LeafIndex {
 public:
  using Number = uint32_t;

  explicit LeafIndex(Arena& arena) : slots_(arena) {}

  Number leaf_count() const { return static_cast<Number>(slots_.size()); }
  BlockId leaf(Number number) const { return slots_[number].leaf; }
  void set_leaf(Number number, BlockId block) { slots_.set(number, {block, slots_[number].pages}); }
  // Adds a leaf, whose number is the previous leaf_count().
  void push_leaf(BlockId block);
  // Removes the last leaf's number. No element may still be recorded in that leaf.
  void pop_leaf();

  // These record that an element with this hash has entered a leaf, has left one, or has moved between two. For
  // remove() and move(), the element must be recorded in the leaf that it leaves.
  void add(uint32_t hash, Number number);
  void remove(uint32_t hash, Number number);
  void move(uint32_t hash, Number from, Number to);
  void prefetch(uint32_t hash) const;

  // Calls `holds` for each leaf that may hold the element, until it returns true, and returns whether it did. The index
  // must have at least one leaf.
  bool find(uint32_t hash, FunctionRef<bool(Number)> holds) const;

  // Returns a mask of the low bits that all the hashes in this hash's page share.
  uint32_t page_mask(uint32_t hash) const;
  // Appends the leaf number of each element whose hash equals `hash` in the bits of the mask `shared_bits`. That mask
  // must include page_mask(hash). A number may be appended more than once.
  void list_leaves(uint32_t hash, uint32_t shared_bits, std::vector<Number>& numbers) const;

  // Does one step of destroying the index, by freeing the last leaf's share of it. Returns whether more remains.
  bool free_some();
  // Returns an estimate of the index's memory, without the leaves.
  size_t memory_bytes() const;

 private:
  // Slot n holds the block of leaf n, and the blocks of pages 2n and 2n + 1. Those pages may refer to any leaf.
  struct Slot {
    BlockId leaf;
    std::array<BlockId, 2> pages{};  // kNone when empty.
  };

  Arena& arena() const { return slots_.arena(); }
  BlockId page(size_t index) const { return slots_[index / 2].pages[index % 2]; }
  void set_page(size_t index, BlockId block);
  // Returns the contents of the page with this index.
  Bytes words(size_t index) const {
    const BlockId block = page(index);
    return block == BlockId::kNone ? Bytes() : arena().view(block);
  }
  // Replaces the page's contents. An empty page is left with no block.
  void set_words(size_t index, Bytes contents);
  // Returns the word that records this hash in this leaf, for writing. The word must exist.
  char* word_of(uint32_t hash, Number number);
  // Fills the new page `added` with the words that now belong to it, from the page that it splits off from.
  void split_into(uint32_t added);
  // Moves the words of page `last` back to the page that it split off from.
  void merge_away(uint32_t last);

  BlockArray<Slot> slots_;
};

}  // namespace sardine
