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
#include "store/arena.h"

namespace sardine {

class LeafIndex {
 public:
  using Number = uint32_t;

  explicit LeafIndex(Arena& arena) : arena_(&arena) {}
  LeafIndex(const LeafIndex&) = delete;
  LeafIndex& operator=(const LeafIndex&) = delete;
  ~LeafIndex() { shed(SIZE_MAX); }

  Number leaf_count() const { return static_cast<Number>(slots_.size()); }
  BlockId leaf(Number number) const { return slots_[number].leaf; }
  void set_leaf(Number number, BlockId block) { slots_[number].leaf = block; }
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
  // Adds the leaves of all those hashes.
  void list_page(uint32_t hash, std::vector<Number>& numbers) const;

  // For taking the index apart. Returns whether more remains.
  bool shed(size_t leaves);
  size_t memory_bytes() const;

 private:
  struct Slot {
    BlockId leaf;
    std::array<BlockId, 2> pages{};  // kNone when empty.
  };

  BlockId& page(size_t index) { return slots_[index / 2].pages[index % 2]; }
  BlockId page(size_t index) const { return slots_[index / 2].pages[index % 2]; }
  Bytes words(size_t index) const { return page(index) == BlockId::kNone ? Bytes() : arena_->view(page(index)); }
  void set_words(size_t index, Bytes contents);
  char* word_of(uint32_t hash, Number number);
  void split_into(uint32_t added);
  void merge_away(uint32_t last);

  Arena* arena_;
  std::vector<Slot> slots_;
};

}  // namespace sardine
