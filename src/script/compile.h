#pragma once

#include "script/lua.h"

namespace sardine::script {

// Compiles Lua 5.1 source, and never loads bytecode. Pushes the function and returns true, or pushes the error and
// returns false.
bool compile(lua_State* lua, Bytes source, const char* chunk_name);

}  // namespace sardine::script
