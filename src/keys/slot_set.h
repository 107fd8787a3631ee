#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "keys/slot.h"

namespace sardine {

// Holds the slots from `first` to `last` inclusive.
struct SlotRange {
  // Returns "7" or "7-9", as nodes.conf spells it.
  std::string text() const;

  Slot first;
  Slot last;
};

// These return nothing unless the text is a slot, or a range in the form of SlotRange::text().
std::optional<Slot> parse_slot(Bytes text);
std::optional<SlotRange> parse_slot_range(Bytes text);

// Holds a set of slots as the Cluster bus does: slot S is bit S % 8 of byte S / 8.
class SlotSet {
 public:
  static constexpr size_t kBytes = kSlots / 8;

  SlotSet() = default;
  // The bitmap must have kBytes.
  explicit SlotSet(Bytes bitmap) { std::memcpy(words_.data(), bitmap.data(), kBytes); }

  bool operator==(const SlotSet&) const = default;
  Bytes bitmap() const { return {reinterpret_cast<const char*>(words_.data()), kBytes}; }

  bool contains(Slot slot) const { return (words_[slot / kWordBits] & bit_of(slot)) != 0; }
  bool empty() const { return *this == SlotSet(); }
  void add(Slot slot) { words_[slot / kWordBits] |= bit_of(slot); }
  void add(SlotRange range);
  void remove(Slot slot) { words_[slot / kWordBits] &= ~bit_of(slot); }
  // Returns the slots of this set that the other lacks.
  SlotSet without(const SlotSet& other) const;

  // Visits the slots in order. The visitor may remove its slot from the set.
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (size_t index = 0; index < words_.size(); ++index) {
      for (uint64_t left = words_[index]; left != 0; left &= left - 1) {
        visit(static_cast<Slot>(index * kWordBits + static_cast<size_t>(std::countr_zero(left))));
      }
    }
  }
  // Returns the fewest ranges that make up the set, in order.
  std::vector<SlotRange> ranges() const;

 private:
  static constexpr size_t kWordBits = 64;

  static uint64_t bit_of(Slot slot) { return uint64_t{1} << slot % kWordBits; }

  std::array<uint64_t, kSlots / kWordBits> words_{};
};

}  // namespace sardine
