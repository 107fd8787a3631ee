#pragma once

#include "engine/call.h"

namespace sardine {

// Handles INCREX, which adds to a number within bounds and may change its deadline. Its command table is in string.cpp.
void increx(Call& c);

}  // namespace sardine
