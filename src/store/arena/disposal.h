#pragma once

#include <vector>

#include "store/arena/arena.h"

namespace sardine {

// Frees large objects a little at a time.
//
// Each object lies in a block, and has a member `bool free_some()` that frees one small part and returns whether more
// remains. After the first call of free_some(), nothing else may be done with the object.
class Disposal {
 public:
  // One step does about this much of Arena::freeing_work().
  static constexpr size_t kStepWork = size_t{16} * 1024;

  explicit Disposal(Arena& arena) : arena_(arena) {}

  // Takes over the block, which must hold a T, and all that the T owns.
  template <class T>
  void add_block(BlockId block) {
    pending_.push_back({block, [](Arena& arena, BlockId id) { return arena.edit_as<T>(id).free_some(); }});
    has_grown_ = true;
  }
  // Copies the object into a new block, and takes over all that it owns.
  template <class T>
  void add(const T& object) {
    add_block<T>(arena_.create(object));
  }

  // Frees about kStepWork's worth, and returns whether more remains.
  bool step();
  // Frees everything that is pending.
  void finish();
  // Takes a step if there is new garbage, and frees at twice the pace that memory is allocated, so that garbage cannot
  // pile up however fast values are replaced. Call it after each command.
  void keep_pace() {
    if (pending_.empty()) {
      paid_for_bytes_ = arena_.allocated_bytes();
    } else {
      pay();
    }
  }

  // These return how many objects have been freed so far, and how many are waiting.
  uint64_t freed_count() const { return freed_count_; }
  size_t pending() const { return pending_.size(); }

 private:
  struct Garbage {
    BlockId block;
    bool (*free_some)(Arena&, BlockId);
  };

  // Frees twice as many bytes as were allocated since it last freed any. It waits if that is less than a step's worth
  // and no garbage is new.
  void pay();

  Arena& arena_;
  std::vector<Garbage> pending_;
  uint64_t freed_count_ = 0;
  // This is true if garbage was added since pay() last freed any.
  bool has_grown_ = false;
  // This is what Arena::allocated_bytes() was when freeing last caught up with it.
  uint64_t paid_for_bytes_ = 0;
};

}  // namespace sardine
