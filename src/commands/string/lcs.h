#pragma once

#include "engine/call.h"

namespace sardine {

// This is the handler of LCS (longest common subsequence). Its command table is in string.cpp.
void lcs(Call& c);

}  // namespace sardine
