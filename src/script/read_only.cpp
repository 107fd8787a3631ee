#include "script/read_only.h"

#include <fmt/core.h>

namespace sardine::script {
namespace {

constexpr Bytes kReadOnlyTable = "Attempt to modify a readonly table";

int refuse_write(lua_State* lua) { raise(lua, kReadOnlyTable); }

int refuse_read(lua_State* lua) {
  raise(lua, fmt::format("Script attempted to access nonexistent global variable '{}'",
                         lua_isstring(lua, 2) != 0 ? text_at(lua, 2) : luaL_typename(lua, 2)));
}

// Pushes a new view, and then its metatable.
void start_view(lua_State* lua) {
  lua_newtable(lua);
  lua_createtable(lua, 0, 3);
  lua_pushvalue(lua, -1);
  lua_setmetatable(lua, -3);
  lua_pushcfunction(lua, refuse_write);
  lua_setfield(lua, -2, "__newindex");
}

// Pushes what getmetatable() returns for every view, which is an empty view.
void push_decoy(lua_State* lua) {
  lua_getfield(lua, LUA_REGISTRYINDEX, "decoy");
  if (!lua_isnil(lua, -1)) return;
  lua_pop(lua, 1);
  start_view(lua);
  lua_newtable(lua);
  lua_setfield(lua, -2, "__index");
  lua_pushvalue(lua, -2);
  lua_setfield(lua, -2, "__metatable");
  lua_pop(lua, 1);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, LUA_REGISTRYINDEX, "decoy");
}

}  // namespace

void make_read_only(lua_State* lua) {
  start_view(lua);
  lua_pushvalue(lua, -3);
  lua_setfield(lua, -2, "__index");
  push_decoy(lua);
  lua_setfield(lua, -2, "__metatable");
  lua_pop(lua, 1);
  lua_replace(lua, -2);
}

bool push_contents(lua_State* lua, int index) {
  if (lua_getmetatable(lua, index) == 0) return false;
  push_field(lua, "__newindex");
  const bool is_view = lua_tocfunction(lua, -1) == refuse_write;
  lua_pop(lua, 1);
  if (is_view) push_field(lua, "__index");
  lua_remove(lua, is_view ? -2 : -1);
  return is_view;
}

void set_contents(lua_State* lua, int view) {
  lua_getmetatable(lua, view);
  lua_insert(lua, -2);
  lua_setfield(lua, -2, "__index");
  lua_pop(lua, 1);
}

void expect_writable(lua_State* lua, int argument) {
  luaL_checktype(lua, argument, LUA_TTABLE);
  if (!push_contents(lua, argument)) return;
  push(lua, kReadOnlyTable);
  lua_error(lua);
}

void forbid_missing_names(lua_State* lua) {
  lua_pushcfunction(lua, refuse_read);
  wrap_in_table(lua, "__index");
  lua_setmetatable(lua, -2);
}

}  // namespace sardine::script
