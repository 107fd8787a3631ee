#pragma once

#include "engine/call.h"

namespace sardine {

// The handler of BITOP, for the bitmap family's table.
void bitop(Call& c);

}  // namespace sardine
