// These handlers take the lowest or highest members out of a sorted set. Their command table is in sorted_set.cpp.
#pragma once

#include "engine/call.h"

namespace sardine {

void zpopmin(Call& c);
void zpopmax(Call& c);
void zmpop(Call& c);
void bzpopmin(Call& c);
void bzpopmax(Call& c);
void bzmpop(Call& c);

}  // namespace sardine
