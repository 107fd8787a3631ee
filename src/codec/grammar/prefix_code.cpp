#include "codec/grammar/prefix_code.h"

#include <algorithm>
#include <vector>

namespace sardine::grammar {
namespace {

// Returns the Huffman code lengths for weights that are in rising order. Merged nodes come out in rising order too, so
// two queues are enough and no heap is needed.
std::vector<uint8_t> huffman_sizes(std::vector<uint64_t> weights) {
  const size_t leaves = weights.size();
  std::vector<size_t> parents(2 * leaves - 1);
  for (size_t leaf = 0, merged = leaves; weights.size() < parents.size();) {
    uint64_t sum = 0;
    for (int child = 0; child < 2; ++child) {
      const bool leaf_is_lighter = leaf < leaves && (merged == weights.size() || weights[leaf] <= weights[merged]);
      const size_t node = leaf_is_lighter ? leaf++ : merged++;
      parents[node] = weights.size();
      sum += weights[node];
    }
    weights.push_back(sum);
  }
  std::vector<uint8_t> depths(parents.size());
  for (size_t node = parents.size() - 1; node-- > 0;) depths[node] = static_cast<uint8_t>(depths[parents[node]] + 1);
  depths.resize(leaves);
  return depths;
}

uint32_t reverse_bits(uint32_t bits, unsigned count) {
  uint32_t reversed = 0;
  for (unsigned bit = 0; bit < count; ++bit) reversed |= (bits >> bit & 1) << (count - 1 - bit);
  return reversed;
}

}  // namespace

PrefixCode::PrefixCode(std::span<const uint32_t> weights) {
  assert(weights.size() <= kMaxSymbols);
  std::vector<uint64_t> ranked;
  for (size_t symbol = 0; symbol < weights.size(); ++symbol) {
    if (weights[symbol] > 0) ranked.push_back(uint64_t{weights[symbol]} << 16 | (UINT16_MAX - symbol));
  }
  if (ranked.empty()) return;
  std::ranges::sort(ranked);
  likeliest_ = UINT16_MAX - static_cast<uint16_t>(ranked.back());
  if (ranked.size() == 1) return;

  codewords_ = ModelArray<Codeword>(weights.size());
  by_rank_ = ModelArray<uint16_t>(ranked.size());
  for (size_t i = 0; i < ranked.size(); ++i) {
    by_rank_[ranked.size() - 1 - i] = UINT16_MAX - static_cast<uint16_t>(ranked[i]);
    ranked[i] >>= 16;
  }
  std::vector<uint8_t> sizes = huffman_sizes(std::move(ranked));
  std::ranges::sort(sizes);
  assign_codewords(sizes);
  memory_bytes_ = static_cast<uint32_t>(weights.size() * sizeof(Codeword) + sizes.size() * sizeof(uint16_t) +
                                        (slot_mask_ + 1U) * sizeof(Slot));
}

void PrefixCode::assign_codewords(std::span<const uint8_t> sizes) {
  const unsigned slot_bits = std::min<unsigned>(sizes.back(), kMaxSlotBits);
  const size_t slot_count = size_t{1} << slot_bits;
  slots_ = ModelArray<Slot>(slot_count);
  slot_mask_ = static_cast<uint16_t>(slot_count - 1);
  uint32_t slots_used = 0;
  for (size_t rank = 0; rank < sizes.size();) {
    // A shared slot takes enough symbols that none gets a shorter codeword than Huffman gave it. Otherwise the slots
    // could run out.
    unsigned further_bits = 0;
    const auto end_of_slot = [&] { return rank + (size_t{1} << further_bits); };
    while (end_of_slot() < sizes.size() && sizes[end_of_slot() - 1] > slot_bits + further_bits) ++further_bits;

    const unsigned own_bits = std::min<unsigned>(sizes[rank], slot_bits);
    const uint32_t bits = reverse_bits(slots_used, slot_bits);
    const Slot slot = {static_cast<uint16_t>(rank), static_cast<uint16_t>(low_mask(further_bits)),
                       static_cast<uint16_t>(own_bits + further_bits)};
    for (size_t index = bits; index < slot_count; index += size_t{1} << own_bits) slots_[index] = slot;
    slots_used += 1U << (slot_bits - own_bits);
    for (const size_t end = std::min(end_of_slot(), sizes.size()); rank < end; ++rank) {
      codewords_[by_rank_[rank]] = {slot.size, bits | static_cast<uint32_t>(rank - slot.first_rank) << slot_bits};
    }
  }
  assert(slots_used <= slot_count);
}

}  // namespace sardine::grammar
