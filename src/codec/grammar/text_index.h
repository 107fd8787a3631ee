#pragma once

#include <optional>
#include <span>

#include "codec/grammar/padded.h"
#include "codec/model_memory.h"

namespace sardine::grammar {

// Holds a fixed list of up to 65,535 texts, and finds a text's place in it.
class TextIndex {
 public:
  // The texts must be distinct.
  explicit TextIndex(std::span<const Bytes> texts);

  size_t size() const { return starts_.size() - 1; }
  // Returns padded text, which is good for as long as the index is.
  Bytes operator[](size_t index) const { return {texts_.data() + starts_[index], starts_[index + 1] - starts_[index]}; }
  // The text must be padded.
  std::optional<size_t> find(Bytes text) const {
    if (text.size() > max_size_) return std::nullopt;
    for (size_t slot = first_slot(text); slots_[slot] != kFree; slot = next_slot(slot)) {
      const Bytes known = (*this)[slots_[slot]];
      if (known.size() == text.size() && equal_padded(known.data(), text.data(), text.size())) return slots_[slot];
    }
    return std::nullopt;
  }

  size_t memory_bytes() const {
    return texts_.size() + starts_.size() * sizeof(uint32_t) + slots_.size() * sizeof(uint16_t);
  }

 private:
  static constexpr uint16_t kFree = UINT16_MAX;

  size_t first_slot(Bytes text) const { return hash_padded(text) >> 47 & (slots_.size() - 1); }
  size_t next_slot(size_t slot) const { return (slot + 1) & (slots_.size() - 1); }

  ModelVector<char> texts_;
  ModelVector<uint32_t> starts_;
  ModelVector<uint16_t> slots_;  // This is a hash table of indexes.
  size_t max_size_ = 0;
};

}  // namespace sardine::grammar
