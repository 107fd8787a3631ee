#pragma once

#include <deque>
#include <string>

#include "engine/database.h"
#include "engine/walk_allowance.h"

namespace sardine {

// Walks every database when the codec asks, to let it sample what is stored and code it again with what it has learned.
// Recoding is not a write: no client can observe it.
class Recoder {
 public:
  Recoder(DatabaseContext& context, std::deque<Database>& databases) : context_(context), databases_(databases) {}

  // Does a bounded amount, and returns whether there is more to do now. When `is_urgent`, it does not rest between
  // walks.
  bool step(bool is_urgent = false);
  bool is_walking() const { return walking_; }

  // About how many keys are still to be looked at.
  size_t pending() const;

 private:
  struct LargeValue {
    std::string key;
    uint64_t cursor = 0;
  };

  size_t key_count() const;
  void recode_page();
  void recode_large_value();

  DatabaseContext& context_;
  std::deque<Database>& databases_;
  bool walking_ = false;
  size_t database_ = 0;
  uint64_t cursor_ = 0;
  size_t pieces_done_ = 0;  // Of a page or a part that takes several steps.
  size_t visited_ = 0;
  size_t visited_parts_ = 0;              // Of large values.
  std::vector<LargeValue> large_values_;  // Of the page just visited.
  int64_t rest_until_ms_ = 0;
  WalkAllowance allowance_;
};

}  // namespace sardine
