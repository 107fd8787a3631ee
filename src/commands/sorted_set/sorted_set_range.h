// These handlers read, count, copy or remove a range of a sorted set. Their command table is in sorted_set.cpp.
#pragma once

#include "engine/call.h"

namespace sardine {

// Says whether the ends of a range are ranks, scores (BYSCORE) or members' texts (BYLEX).
enum class RangeBy : uint8_t { kRank, kScore, kText };

void zrange(Call& c);
void zrangestore(Call& c);
// Handles the older commands, such as ZREVRANGEBYSCORE, whose names imply what ZRANGE takes as keywords.
void reply_range(Call& c, RangeBy by, bool backwards);
// Handles ZCOUNT and ZLEXCOUNT.
void count_range(Call& c, RangeBy by);
// Handles ZREMRANGEBYRANK, ZREMRANGEBYSCORE and ZREMRANGEBYLEX.
void remove_range(Call& c, RangeBy by);

}  // namespace sardine
