#pragma once

#include "engine/call.h"

namespace sardine {

// This is the handler of BITOP. Its command table is in bitmap.cpp.
void bitop(Call& c);

}  // namespace sardine
