// The commands that combine several sets or sorted sets.
#pragma once

#include "engine/call.h"

namespace sardine {

enum class SetOperation : uint8_t { kUnion, kIntersection, kDifference };
enum class SetResult : uint8_t { kReplied, kStored, kCounted };

void combine_sets(Call& c, SetOperation operation, SetResult result);
void combine_sorted_sets(Call& c, SetOperation operation, SetResult result);

}  // namespace sardine
