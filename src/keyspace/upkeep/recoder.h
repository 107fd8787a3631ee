#pragma once

#include <deque>
#include <string>

#include "keyspace/database.h"
#include "keyspace/upkeep/pass_allowance.h"

namespace sardine {

// Runs a recoding pass over every database when the codec asks for one. The pass lets the codec sample the stored data,
// and code it again with what it has learned. Recoding is not a write: no client can observe it.
class Recoder {
 public:
  Recoder(DatabaseContext& context, std::deque<Database>& databases) : context_(context), databases_(databases) {}

  // Does a bounded amount of work, and returns false if there was none to do now. When `is_urgent`, it does not rest
  // between passes.
  bool step(bool is_urgent = false);
  bool is_in_pass() const { return in_pass_; }

  // Returns about how many keys are still to be looked at.
  size_t pending() const;

 private:
  // Names a value that lies outside its cell and is recoded one part at a time. `cursor` says which part is next.
  struct LargeValue {
    std::string key;
    uint64_t cursor = 0;
  };

  size_t key_count() const;
  void recode_page();
  void recode_large_value();

  DatabaseContext& context_;
  std::deque<Database>& databases_;
  bool in_pass_ = false;
  size_t database_ = 0;
  uint64_t cursor_ = 0;
  size_t pieces_done_ = 0;                // The progress within a page or a part that takes several steps.
  size_t visited_ = 0;                    // This counts the keys that this pass has visited.
  size_t visited_parts_ = 0;              // How many parts of large values this pass has visited.
  std::vector<LargeValue> large_values_;  // The large values still to do from the page just visited.
  int64_t rest_until_ms_ = 0;             // No pass starts before this time, unless it is urgent.
  PassAllowance allowance_;
};

}  // namespace sardine
