// The commands that read, count, copy or remove a range of a sorted set.
#pragma once

#include "engine/call.h"

namespace sardine {

enum class RangeBy : uint8_t { kRank, kScore, kText };

void zrange(Call& c);
void zrangestore(Call& c);
// For the older commands, whose names say what ZRANGE's keywords do.
void reply_range(Call& c, RangeBy by, bool backwards);
void count_range(Call& c, RangeBy by);
void remove_range(Call& c, RangeBy by);

}  // namespace sardine
