#include "script/lua.h"

#include <cstdlib>

namespace sardine::script {
namespace {

[[noreturn]] void raise_top(lua_State* lua) {
  lua_error(lua);
  std::abort();
}

}  // namespace

void wrap_in_table(lua_State* lua, const char* name) {
  lua_createtable(lua, 0, 1);
  lua_insert(lua, -2);
  lua_setfield(lua, -2, name);
}

void push_list(lua_State* lua, std::span<const Bytes> texts) {
  lua_createtable(lua, static_cast<int>(texts.size()), 0);
  int index = 0;
  for (const Bytes text : texts) {
    push(lua, text);
    lua_rawseti(lua, -2, ++index);
  }
}

void raise(lua_State* lua, Bytes message) {
  luaL_where(lua, 1);
  push(lua, message);
  lua_concat(lua, 2);
  raise_top(lua);
}

void raise_reply(lua_State* lua, Bytes message) {
  push(lua, message);
  wrap_in_table(lua, "err");
  raise_top(lua);
}

}  // namespace sardine::script
