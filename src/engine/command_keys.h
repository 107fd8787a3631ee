#pragma once

#include "base/function_ref.h"
#include "engine/args.h"
#include "engine/command.h"

namespace sardine {

// Visits the keys that a request of the right arity names, each with its KeyFlags. Returns false, having stopped, if a
// count of keys is out of range.
bool for_each_key(const Command& command, Words request, FunctionRef<void(Bytes key, uint16_t flags)> visit);
// Does the same, but visits shard channels too, with the flag kNotKey.
bool for_each_key_or_channel(const Command& command, Words request, FunctionRef<void(Bytes key, uint16_t flags)> visit);

// Returns whether the request may wait for its keys. XREAD and XREADGROUP do so only when they are given BLOCK.
bool may_block(const Command& command, Words request);

}  // namespace sardine
