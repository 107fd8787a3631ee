#pragma once

#include "ingest/row_mapper.h"
#include "ingest/target.h"
#include "transfer/ledger.h"

namespace sardine::ingest {

// Removes the target's keys whose rows have left the table. It keeps the table's keys on disk.
class Pruner {
 public:
  // Counts the rows that the target has before the load. The arguments must outlive it.
  Pruner(Target& target, const RowMapper& mapper);

  void note_loaded(const Rows& rows);
  // Returns how many keys would be removed. Unless `is_forced`, it throws std::runtime_error if that is more than half
  // of those that were there before the load.
  uint64_t count(bool is_forced);
  void remove();

 private:
  void for_each_stale(FunctionRef<void(std::vector<std::string>& keys)> visit);

  Target& target_;
  const RowMapper& mapper_;
  uint64_t count_before_ = 0;
  transfer::Ledger loaded_;
};

}  // namespace sardine::ingest
