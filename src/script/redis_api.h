// The `redis` table.
#pragma once

#include "script/lua.h"

namespace sardine::script {

// The part that a library may use while it loads: the log and the version.
void push_basic_api(lua_State* lua);

// All that scripts and functions have. It is for code whose Task is a Run.
void push_full_api(lua_State* lua);

// Pops one of those, and names it in the table below: `redis`, and `server` as in Valkey.
void set_api_names(lua_State* lua);

}  // namespace sardine::script
