// These functions implement the commands that combine several sets or sorted sets.
#pragma once

#include "engine/call.h"

namespace sardine {

enum class SetOperation : uint8_t { kUnion, kIntersection, kDifference };
// Says whether a command replies with the resulting members, stores them under a key, or only counts them.
enum class SetResult : uint8_t { kReplied, kStored, kCounted };

// Handles SUNION, SINTER, SDIFF and their variants. Only an intersection can be counted.
void combine_sets(Call& c, SetOperation operation, SetResult result);
// Handles ZUNION, ZINTER, ZDIFF and their variants. Only an intersection can be counted.
void combine_sorted_sets(Call& c, SetOperation operation, SetResult result);

}  // namespace sardine
