#pragma once

#include "script/lua.h"

namespace sardine::script {

// Gives a new Lua state the read-only globals that scripts may use, except `redis`. Pushes the table behind them.
void open_sandbox(lua_State* lua, uint32_t random_seed);

}  // namespace sardine::script
