#pragma once

#include "keyspace/slots/slot_names.h"

namespace sardine {

// Counts the keys in each slot of a Cluster's node. The members of a run fall in different slots, so a table for each
// slot would break up every run. All slots therefore share the database's one table.
//
// A slot can be dropped. Its keys then count as gone, though Database::remove_in_slots() has yet to remove them. No
// command may name a key of such a slot meanwhile.
class SlotIndex {
 public:
  void note_added(Bytes key) {
    const Slot slot = slot_of(key);
    assert(!dropped_.contains(slot));
    ++counts_[slot];
    names_.note_added(slot, key);
  }
  void note_removed(Bytes key) {
    const Slot slot = slot_of(key);
    if (dropped_.contains(slot)) --dropped_key_count_;
    if (--counts_[slot] > 0) return;
    dropped_.remove(slot);
    names_.forget(slot);
  }

  size_t count(Slot slot) const { return dropped_.contains(slot) ? 0 : counts_[slot]; }

  void drop(Slot slot) {
    if (count(slot) == 0) return;
    dropped_key_count_ += counts_[slot];
    dropped_.add(slot);
    names_.forget(slot);
  }
  // Returns the dropped slots that still have keys.
  const SlotSet& dropped() const { return dropped_; }
  size_t dropped_key_count() const { return dropped_key_count_; }

  // Forgets every key, as when the database is flushed.
  void clear() {
    for (Slot slot = 0; slot < kSlots; ++slot) names_.forget(slot);
    counts_.fill(0);
    dropped_ = {};
    dropped_key_count_ = 0;
  }

  SlotNames& names() { return names_; }
  SlotNames::List& open_names(Slot slot, size_t budget_bytes) { return names_.open(slot, counts_, budget_bytes); }

 private:
  std::array<size_t, kSlots> counts_{};
  SlotSet dropped_;
  size_t dropped_key_count_ = 0;
  SlotNames names_;
};

}  // namespace sardine
