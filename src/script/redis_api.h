// This file builds the `redis` table that scripts see.
#pragma once

#include "script/lua.h"

namespace sardine::script {

// Pushes a table with the part that a library may use while it loads: the log and the version.
void push_basic_api(lua_State* lua);

// Pushes a table with all that scripts and functions may use. It is meant for code whose Task is a Run.
void push_full_api(lua_State* lua);

// Pops the API's table, and stores it in the table below as `redis` and, as Valkey does, as `server`.
void set_api_names(lua_State* lua);

}  // namespace sardine::script
