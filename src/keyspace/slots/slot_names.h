#pragma once

#include <map>

#include "base/buffer.h"
#include "keys/slot_set.h"
#include "store/table/table.h"

namespace sardine {

// Gathers the names of the keys in a few slots. The table is not ordered by slot, so finding one slot's keys means
// walking all of it. Resharding asks for one slot after another, so each walk also gathers for the slots that will be
// wanted next.
//
// A list may repeat a name, or have one whose key is gone. It lacks only the keys that the walk has yet to pass.
class SlotNames {
 public:
  struct List {
    // Returns the names from a position on, each after its size as a varint. Positions stay good as the front is
    // dropped.
    Bytes from(uint64_t position) const { return bytes.view().substr(position - dropped_bytes); }
    uint64_t end() const { return dropped_bytes + bytes.size(); }

    uint64_t id = 0;     // No other list has had this number.
    uint64_t front = 0;  // The names before this position are known to be gone.
    Buffer bytes;
    uint64_t dropped_bytes = 0;
    uint64_t first_page = 0;  // This many pages had been walked when the list was started.
    uint64_t last_use = 0;
  };

  // Returns the slot's list, which is good until another function is called. `counts` are the keys in each slot.
  List& open(Slot slot, std::span<const size_t> counts, size_t budget_bytes);
  // Walks one more page, and adds what it has to the lists. The slot's list must have just been opened.
  void walk_page(const Table& table, Slot wanted);
  // Lets go of the names before List::front.
  void trim(List& list);

  void note_added(Slot slot, Bytes key) {
    if (listed_.contains(slot)) add_new_key(slot, key);
  }
  void forget(Slot slot);
  // Drops all the lists if none has been opened since the last call.
  void forget_if_unused();

 private:
  void start_list(Slot slot);
  void append(List& list, Bytes key);
  void add_new_key(Slot slot, Bytes key);
  // Drops the lists that will be wanted last until the rest fit the budget. It keeps the one that was last opened.
  void shed();

  std::map<Slot, List> lists_;
  SlotSet listed_;
  size_t bytes_ = 0;
  size_t budget_bytes_ = 0;
  uint64_t cursor_ = 0;
  uint64_t walked_pages_ = 0;
  uint64_t uses_ = 0;
  uint64_t uses_at_last_check_ = 0;
  uint64_t last_list_id_ = 0;
  Slot last_opened_ = 0;
  bool is_descending_ = false;
};

}  // namespace sardine
