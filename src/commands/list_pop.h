#pragma once

#include "engine/call.h"

namespace sardine {

// The handlers that take elements off the ends of lists. Their table is in list.cpp.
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
