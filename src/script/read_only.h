// Stock Lua has no read-only tables. One is made of an empty table whose hidden metatable leads to the contents.
#pragma once

#include "script/lua.h"

namespace sardine::script {

// Replaces the table on top with a read-only view of it.
void make_read_only(lua_State* lua);

// If the value is a read-only view, pushes the table behind it, which must never reach a script.
bool push_contents(lua_State* lua, int index);

// Pops a table, and puts it behind the view in place of the one that was there.
void set_contents(lua_State* lua, int view);

// For the functions that write without metamethods. Raises an error unless the argument is a table that may be changed.
void expect_writable(lua_State* lua, int argument);

// Makes it an error to read what the table on top lacks.
void forbid_missing_names(lua_State* lua);

}  // namespace sardine::script
