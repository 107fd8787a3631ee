#pragma once

#include "gateway/backend.h"

namespace sardine::gateway {

// Counts a request's keys by kind.
struct KeyCensus {
  size_t packed = 0;  // These match the patterns.
  size_t plain = 0;
  // This is the backend's slot for the first plain key or shard channel, and whether all the others have it too.
  std::optional<Slot> plain_slot;
  bool shares_slot = true;
  // If this is not empty, it is the error for a request that may not pass through.
  Bytes refusal;
};

// Looks at the keys of a request of the right arity, for a backend that passes other keys through.
KeyCensus count_keys(const Backend& backend, const CommandPlan& plan, Words words);

}  // namespace sardine::gateway
