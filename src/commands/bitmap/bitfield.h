// These handlers read and write integers at bit offsets. Their command table is in bitmap.cpp.
#pragma once

#include "engine/call.h"

namespace sardine {

void getbit(Call& c);
void setbit(Call& c);
void bitfield(Call& c);
void bitfield_ro(Call& c);

}  // namespace sardine
