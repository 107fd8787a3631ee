#pragma once

#include "script/lua.h"

namespace sardine::script {

// Pushes the `bit` library: operations on 32 bits, with the interface of Lua BitOp.
int open_bit(lua_State* lua);

}  // namespace sardine::script
