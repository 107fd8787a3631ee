#pragma once

#include "engine/call.h"

namespace sardine {

// The handler of LCS, for the string family's table.
void lcs(Call& c);

}  // namespace sardine
