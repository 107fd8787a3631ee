// This file adapts Lua's C API to this project's types. A Lua error unwinds the C++ stack as an exception does.
#pragma once

#include <lua.hpp>
#include <span>

#include "base/bytes.h"

namespace sardine::script {

inline void push(lua_State* lua, Bytes text) { lua_pushlstring(lua, text.data(), text.size()); }

// Returns the string at this index of the stack. A number there is first turned into a string in place, and any other
// type gives an empty view. The view is good for as long as Lua keeps the string.
inline Bytes text_at(lua_State* lua, int index) {
  size_t size = 0;
  const char* data = lua_tolstring(lua, index, &size);
  return {data, size};
}

// Returns an argument as text_at() does if it is a string or a number. Any other type raises a Lua error.
inline Bytes text_argument(lua_State* lua, int index) {
  size_t size = 0;
  const char* data = luaL_checklstring(lua, index, &size);
  return {data, size};
}

// Pushes a field of the table on top, with no metamethod, and returns its type.
inline int push_field(lua_State* lua, Bytes name) {
  push(lua, name);
  lua_rawget(lua, -2);
  return lua_type(lua, -1);
}

// Truncates the number. One that does not fit becomes INT64_MIN, as it does in Redis.
inline int64_t to_int64(double number) {
  return number >= -0x1p63 && number < 0x1p63 ? static_cast<int64_t>(number) : INT64_MIN;
}

// Replaces the value on top with a table that holds it under this name.
void wrap_in_table(lua_State* lua, const char* name);
// Pushes an array of these strings.
void push_list(lua_State* lua, std::span<const Bytes> texts);

// Raises a Lua error, which is the message with the script's line put before it.
[[noreturn]] void raise(lua_State* lua, Bytes message);
// Raises the table {err = message} as a Lua error. The message must start with its error code.
[[noreturn]] void raise_reply(lua_State* lua, Bytes message);

// Adds the functions to the table that lies below their upvalues on the stack, and pops the upvalues.
inline void set_functions(lua_State* lua, const luaL_Reg* functions, int upvalues = 0) {
  luaI_openlib(lua, nullptr, functions, upvalues);
}

// Calls `visit` for each entry of the table on top, in the order of `pairs`, with the key and the value pushed above
// the table.
template <class Visitor>
void for_each_pair(lua_State* lua, Visitor visit) {
  for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1)) visit();
}

}  // namespace sardine::script
