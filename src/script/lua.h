// Lua's C API, in this project's terms. A Lua error unwinds the C++ stack as an exception does.
#pragma once

#include <lua.hpp>
#include <span>

#include "base/bytes.h"

namespace sardine::script {

inline void push(lua_State* lua, Bytes text) { lua_pushlstring(lua, text.data(), text.size()); }

// A number is turned into a string where it lies. Anything else gives nothing.
inline Bytes text_at(lua_State* lua, int index) {
  size_t size = 0;
  const char* data = lua_tolstring(lua, index, &size);
  return {data, size};
}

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

// Truncates. What does not fit becomes the least integer, as it does in Redis.
inline int64_t to_int64(double number) {
  return number >= -0x1p63 && number < 0x1p63 ? static_cast<int64_t>(number) : INT64_MIN;
}

// Replaces the value on top with a table that holds it under this name.
void wrap_in_table(lua_State* lua, const char* name);
void push_list(lua_State* lua, std::span<const Bytes> texts);

// Raises a string that starts with the script's line.
[[noreturn]] void raise(lua_State* lua, Bytes message);
// Raises {err = message}. The message starts with its code.
[[noreturn]] void raise_reply(lua_State* lua, Bytes message);

// Adds the functions to a table. It lies below their upvalues, which are popped.
inline void set_functions(lua_State* lua, const luaL_Reg* functions, int upvalues = 0) {
  luaI_openlib(lua, nullptr, functions, upvalues);
}

// Calls `visit` with each key and value of the table on top pushed above it, in the order of `pairs`.
template <class Visitor>
void for_each_pair(lua_State* lua, Visitor visit) {
  for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1)) visit();
}

}  // namespace sardine::script
