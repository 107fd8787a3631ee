// Stock Lua has no read-only tables. Here a read-only view is an empty table whose hidden metatable leads to the
// contents.
#pragma once

#include "script/lua.h"

namespace sardine::script {

// Replaces the table on top with a read-only view of it.
void make_read_only(lua_State* lua);

// Returns whether the value is a read-only view. If so, pushes the table behind it, which must never reach a script.
bool push_contents(lua_State* lua, int index);

// Pops a table, and puts it behind the view in place of the one that was there.
void set_contents(lua_State* lua, int view);

// Raises an error unless the argument is a table that may be changed. Functions that write without metamethods need
// this check.
void expect_writable(lua_State* lua, int argument);

// Makes it an error to read a name that the table on top does not have.
void forbid_missing_names(lua_State* lua);

}  // namespace sardine::script
