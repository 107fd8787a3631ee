#pragma once

#include <optional>
#include <span>

#include "codec/grammar/bits.h"
#include "codec/model_memory.h"

namespace sardine::grammar {

// Gives symbols nearly the lengths of a Huffman code, and decodes any of them with one lookup in a small table.
//
// The first eight bits of a codeword, or fewer, select a slot of that table. A frequent symbol has slots to itself.
// Rare symbols share a slot, and a fixed number of further bits tells them apart. Codewords are written low bit first.
class PrefixCode {
 public:
  static constexpr size_t kMaxSymbols = size_t{1} << 13;
  static constexpr unsigned kMaxBits = 21;

  struct Codeword {
    uint32_t size : 8;  // It is 0 if the symbol has no codeword.
    uint32_t bits : 24;
  };
  // A symbol's rank is its position when the symbols are sorted with the heaviest first.
  struct Slot {
    uint16_t first_rank = 0;
    uint16_t further_mask = 0;
    uint16_t size = 0;  // The whole codeword's, with the further bits.
  };
  // Reads symbols. It is good for as long as the code is.
  struct Table {
    size_t read(BitReader& bits) const {
      const uint64_t window = bits.peek();
      const Slot& slot = slots[window & slot_mask];
      bits.skip(slot.size);
      return by_rank[slot.first_rank + (window >> kMaxSlotBits & slot.further_mask)];
    }

    const Slot* slots;
    const uint16_t* by_rank;
    uint64_t slot_mask;
  };

  PrefixCode() = default;
  // A symbol whose weight is 0 gets no codeword.
  explicit PrefixCode(std::span<const uint32_t> weights);

  // Returns whether only one symbol has a weight. It then takes no bits, and there are no codewords and no table.
  bool is_certain() const { return slot_mask_ == 0; }
  size_t likeliest() const { return likeliest_; }
  const Codeword* codewords() const { return codewords_.get(); }
  Table table() const { return {slots_.get(), by_rank_.get(), slot_mask_}; }

  // Returns the size of the symbol's codeword, or nothing if it cannot be written.
  std::optional<size_t> bits_for(size_t symbol) const {
    if (is_certain() ? symbol != likeliest_ : codewords_[symbol].size == 0) return std::nullopt;
    return is_certain() ? 0 : codewords_[symbol].size;
  }
  size_t read(BitReader& bits) const { return is_certain() ? likeliest_ : table().read(bits); }

  size_t memory_bytes() const { return memory_bytes_; }

 private:
  static constexpr unsigned kMaxSlotBits = 8;

  // Fills the slots and the codewords. `sizes` has the length of each rank's Huffman codeword.
  void assign_codewords(std::span<const uint8_t> sizes);

  uint16_t slot_mask_ = 0;
  uint16_t likeliest_ = 0;
  uint32_t memory_bytes_ = 0;
  ModelArray<Slot> slots_;
  ModelArray<uint16_t> by_rank_;
  ModelArray<Codeword> codewords_;
};

}  // namespace sardine::grammar
