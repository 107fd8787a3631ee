#pragma once

#include <vector>

#include "store/arena.h"

namespace sardine {

// Frees large things a little at a time.
//
// Each is an object in a block, with a member `bool free_some()` that frees one small part and returns whether more
// remains. After its first call, nothing else may be done with the object.
class Disposal {
 public:
  // About how much of Arena::freeing_work() is done in one step.
  static constexpr size_t kStepWork = size_t{16} * 1024;

  explicit Disposal(Arena& arena) : arena_(arena) {}

  // Takes over the block, and all that its object owns.
  template <class T>
  void add_block(BlockId block) {
    pending_.push_back({block, [](Arena& arena, BlockId id) { return arena.edit_as<T>(id).free_some(); }});
    has_grown_ = true;
  }
  template <class T>
  void add(const T& object) {
    add_block<T>(arena_.create(object));
  }

  // Returns whether more remains.
  bool step();
  void finish();
  // Call after each command. It takes a step for new garbage, and frees at twice the pace that memory is allocated, so
  // that garbage cannot pile up however fast values are replaced.
  void keep_pace() {
    if (pending_.empty()) {
      paid_for_bytes_ = arena_.allocated_bytes();
    } else {
      pay();
    }
  }

  uint64_t freed_count() const { return freed_count_; }
  size_t pending() const { return pending_.size(); }

 private:
  struct Garbage {
    BlockId block;
    bool (*free_some)(Arena&, BlockId);
  };

  void pay();

  Arena& arena_;
  std::vector<Garbage> pending_;
  uint64_t freed_count_ = 0;
  bool has_grown_ = false;
  uint64_t paid_for_bytes_ = 0;
};

}  // namespace sardine
