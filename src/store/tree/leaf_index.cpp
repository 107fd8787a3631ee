#include "store/tree/leaf_index.h"

#include "base/buffer.h"
#include "base/lanes.h"

namespace sardine {
namespace {

constexpr size_t kWordBytes = sizeof(uint32_t);

// Returns the offset of the first word from `offset` on whose bits under `mask` are `wanted`. If there is none, the
// result is at least the page's size.
size_t find_word(Bytes page, size_t offset, uint32_t mask, uint32_t wanted) {
  using Words4 = uint32_t __attribute__((vector_size(16)));
  static_assert(SizeClass::kReadSlack >= 64);
  for (; offset < page.size(); offset += 64) {
    uint64_t matches = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < 64; i += sizeof(Words4)) {
      const auto equal = (load<Words4>(page.data() + offset + i) & mask) == wanted;
      matches |= uint64_t{lanes::to_bits(std::bit_cast<lanes::Mask16>(equal))} << i;
    }
    if (matches != 0) return offset + static_cast<size_t>(std::countr_zero(matches));
  }
  return offset;
}

}  // namespace

uint32_t LeafIndex::page_mask(uint32_t hash) const {
  const uint32_t pages = 2 * leaf_count();
  const uint32_t top_bit = std::bit_floor(pages - 1);
  const bool is_split = ((hash & (top_bit - 1)) | top_bit) < pages;
  return (top_bit << static_cast<unsigned>(is_split)) - 1;
}

bool LeafIndex::find(uint32_t hash, FunctionRef<bool(Number)> holds) const {
  const uint32_t mask = page_mask(hash);
  const Bytes all = words(hash & mask);
  prefetch_lines(all);
  for (size_t at = 0;; at += kWordBytes) {
    at = find_word(all, at, ~mask, hash & ~mask);
    if (at >= all.size()) return false;
    if (holds(load<uint32_t>(&all[at]) & mask)) return true;
  }
}

void LeafIndex::prefetch(uint32_t hash) const { prefetch_lines(words(hash & page_mask(hash))); }

void LeafIndex::list_leaves(uint32_t hash, uint32_t shared_bits, std::vector<Number>& numbers) const {
  const uint32_t mask = page_mask(hash);
  for (ByteReader reader(words(hash & mask)); !reader.done();) {
    if (const auto word = reader.fixed<uint32_t>(); ((word ^ hash) & shared_bits & ~mask) == 0) {
      numbers.push_back(word & mask);
    }
  }
}

void LeafIndex::add(uint32_t hash, Number number) {
  const uint32_t mask = page_mask(hash);
  const size_t end = words(hash & mask).size();
  if (end == 0) set_page(hash & mask, arena().allocate(Bytes()));
  const BlockId block = page(hash & mask);
  store(arena().splice(block, end, 0, kWordBytes) + end, (hash & ~mask) | number);
}

char* LeafIndex::word_of(uint32_t hash, Number number) {
  const uint32_t mask = page_mask(hash);
  const size_t offset = find_word(words(hash & mask), 0, UINT32_MAX, (hash & ~mask) | number);
  assert(offset < words(hash & mask).size());
  return arena().edit(page(hash & mask)) + offset;
}

void LeafIndex::remove(uint32_t hash, Number number) {
  const size_t index = hash & page_mask(hash);
  const Bytes all = words(index);
  if (all.size() == kWordBytes) {
    set_words(index, {});
    return;
  }
  store(word_of(hash, number), load<uint32_t>(all.end() - kWordBytes));
  arena().splice(page(index), all.size() - kWordBytes, kWordBytes, 0);
}

void LeafIndex::move(uint32_t hash, Number from, Number to) {
  store(word_of(hash, from), (hash & ~page_mask(hash)) | to);
}

void LeafIndex::set_page(size_t index, BlockId block) {
  Slot slot = slots_[index / 2];
  slot.pages[index % 2] = block;
  slots_.set(index / 2, slot);
}

void LeafIndex::set_words(size_t index, Bytes contents) {
  if (page(index) != BlockId::kNone) arena().free(page(index));
  set_page(index, contents.empty() ? BlockId::kNone : arena().allocate(contents));
}

void LeafIndex::push_leaf(BlockId block) {
  const uint32_t pages = 2 * leaf_count();
  slots_.push_back({.leaf = block});
  if (pages == 0) return;
  split_into(pages);
  split_into(pages + 1);
}

void LeafIndex::pop_leaf() {
  if (const uint32_t pages = 2 * leaf_count(); pages > 2) {
    merge_away(pages - 1);
    merge_away(pages - 2);
  }
  slots_.pop_back();
}

void LeafIndex::split_into(uint32_t added) {
  const uint32_t bit = std::bit_floor(added);
  std::array<Scratch, 2> sides;
  for (ByteReader reader(words(added - bit)); !reader.done();) {
    const auto word = reader.fixed<uint32_t>();
    sides[(word & bit) == 0 ? 0 : 1].append_fixed(word & ~bit);
  }
  set_words(added - bit, sides[0].view());
  set_words(added, sides[1].view());
}

void LeafIndex::merge_away(uint32_t last) {
  const uint32_t bit = std::bit_floor(last);
  Scratch merged;
  merged.append(words(last - bit));
  for (ByteReader reader(words(last)); !reader.done();) merged.append_fixed(reader.fixed<uint32_t>() | bit);
  set_words(last - bit, merged.view());
  set_words(last, {});
}

bool LeafIndex::free_some() {
  if (slots_.empty()) return false;
  set_words(2 * slots_.size() - 1, {});
  set_words(2 * slots_.size() - 2, {});
  slots_.pop_back();
  return !slots_.empty();
}

// Pages are alike, so a sample of them gives a good estimate of the whole.
size_t LeafIndex::memory_bytes() const {
  const size_t pages = 2 * slots_.size();
  const size_t sampled = std::min<size_t>(pages, 256);
  size_t bytes = 0;
  for (size_t i = 0; i < sampled; ++i) {
    if (const BlockId block = page(i * pages / sampled); block != BlockId::kNone) bytes += arena().footprint(block);
  }
  return slots_.memory_bytes() + (sampled == 0 ? 0 : bytes * pages / sampled);
}

}  // namespace sardine
