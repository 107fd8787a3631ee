#include "store/arena/disposal.h"

namespace sardine {
namespace {

constexpr size_t kMaxKeptItems = 256;

}  // namespace

bool Disposal::step() {
  const uint64_t end = arena_.freeing_work() + kStepWork;
  while (!pending_.empty() && arena_.freeing_work() < end) {
    // Freeing a part may add the objects that it held. They go on top of their owner, and so are freed before its next
    // part.
    const size_t position = pending_.size() - 1;
    const Garbage garbage = pending_[position];
    if (garbage.free_some(arena_, garbage.block)) continue;
    arena_.free(garbage.block);
    ++freed_count_;
    pending_.erase(pending_.begin() + static_cast<ptrdiff_t>(position));
  }
  if (pending_.empty() && pending_.capacity() > kMaxKeptItems) pending_.shrink_to_fit();
  return !pending_.empty();
}

void Disposal::pay() {
  const uint64_t owed = 2 * (arena_.allocated_bytes() - paid_for_bytes_);
  if (!has_grown_ && owed < kStepWork) return;
  const size_t bytes_before = arena_.used_bytes();
  while (step() && arena_.used_bytes() + owed > bytes_before) {
  }
  paid_for_bytes_ = arena_.allocated_bytes();
  has_grown_ = false;
}

void Disposal::finish() {
  while (step()) {
  }
}

}  // namespace sardine
