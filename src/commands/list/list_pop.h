#pragma once

#include "engine/call.h"

namespace sardine {

// These handlers take elements off the ends of lists. Their command table is in list.cpp.
void lpop(Call& c);
void rpop(Call& c);
void blpop(Call& c);
void brpop(Call& c);
void lmpop(Call& c);
void blmpop(Call& c);
void lmove(Call& c);
void blmove(Call& c);
void rpoplpush(Call& c);
void brpoplpush(Call& c);

}  // namespace sardine
