#pragma once

#include <set>

#include "keyspace/keyspace.h"

namespace sardine {

// Finds some keys of one slot, a step at a time. The keyspace must have a SlotIndex, and may change between steps.
class SlotQuery {
 public:
  SlotQuery(Keyspace& keyspace, Slot slot, size_t wanted) : keyspace_(keyspace), slot_(slot), wanted_(wanted) {}

  // Does some tens of microseconds of work, and returns whether more remains.
  bool step();
  // Returns the wanted number of keys, or all if the slot has fewer. Each existed at some time during the query.
  const std::set<std::string>& keys() const { return keys_; }

 private:
  bool has_enough() const { return keys_.size() >= std::min(wanted_, keyspace_.slots->count(slot_)); }
  size_t budget_bytes() const;

  Keyspace& keyspace_;
  Slot slot_;
  size_t wanted_;
  std::set<std::string> keys_;
  // These say how far the slot's list of names has been read.
  uint64_t list_id_ = 0;
  uint64_t position_ = 0;
};

}  // namespace sardine
