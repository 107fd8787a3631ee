#pragma once

#include "gateway/batch_executor.h"
#include "pack/tree/tree_layout.h"

namespace sardine::gateway {

// Holds what one fiber needs to work on the backend.
struct Worker {
  Worker(pack::Layout& original, ScratchEngine& scratch_engine, bool keeps_order)
      : layout(original.fork()),
        tree(dynamic_cast<pack::TreeLayout*>(layout.get())),
        executor(*layout, scratch_engine, keeps_order) {}

  std::unique_ptr<pack::Layout> layout;
  pack::TreeLayout* tree;  // This is the layout if that is the default one, and otherwise null.
  BatchExecutor executor;
  client::Batch batch;
};

// These are the habits with which a gateway uses a layout.
inline constexpr pack::Habits kJobHabits = {.leaves_long_text = true, .reports_plain_keys = true};
inline constexpr pack::Habits kLaneHabits = {.leaves_long_text = true, .reports_plain_keys = true, .waits = false};

// Returns the route of a client's command that is passed to the backend as it is.
inline client::Route route_through(Slot slot, bool writes) {
  return {.slot = slot, .writes = writes, .makes_own_errors = true};
}

}  // namespace sardine::gateway
