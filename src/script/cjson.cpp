#include "script/cjson.h"

#include <fmt/core.h>

#include <new>

namespace sardine::script {
namespace {

JsonOptions& options_of(lua_State* lua) { return *static_cast<JsonOptions*>(lua_touserdata(lua, lua_upvalueindex(1))); }

int encode(lua_State* lua) {
  luaL_argcheck(lua, lua_gettop(lua) == 1, 1, "expected 1 argument");
  encode_json(lua, options_of(lua));
  return 1;
}

int decode(lua_State* lua) {
  luaL_argcheck(lua, lua_gettop(lua) == 1, 1, "expected 1 argument");
  decode_json(lua, options_of(lua), text_argument(lua, 1));
  return 1;
}

// Each option is set by its argument, unless that is nil, and is then returned.
void expect_arguments(lua_State* lua, int most) {
  luaL_argcheck(lua, lua_gettop(lua) <= most, most + 1, "found too many arguments");
  lua_settop(lua, most);
}

void exchange_integer(lua_State* lua, int argument, int& option, int min, int max) {
  if (!lua_isnil(lua, argument)) {
    const int64_t value = to_int64(luaL_checknumber(lua, argument));
    luaL_argcheck(lua, value >= min && value <= max, 1,
                  fmt::format("expected integer between {} and {}", min, max).c_str());
    option = static_cast<int>(value);
  }
  lua_pushinteger(lua, option);
}

void exchange_switch(lua_State* lua, int& option, bool may_be_null) {
  const char* const names[] = {"off", "on", may_be_null ? "null" : nullptr, nullptr};
  if (lua_isboolean(lua, 1)) {
    option = lua_toboolean(lua, 1);
  } else if (!lua_isnil(lua, 1)) {
    option = luaL_checkoption(lua, 1, nullptr, names);
  }
  if (option == JsonOptions::kNull) {
    push(lua, "null");
  } else {
    lua_pushboolean(lua, option);
  }
}

template <int JsonOptions::* option, int max>
int integer_option(lua_State* lua) {
  expect_arguments(lua, 1);
  exchange_integer(lua, 1, options_of(lua).*option, 1, max);
  return 1;
}

template <int JsonOptions::* option>
int switch_option(lua_State* lua) {
  expect_arguments(lua, 1);
  exchange_switch(lua, options_of(lua).*option, option == &JsonOptions::encode_invalid_numbers);
  return 1;
}

int sparse_options(lua_State* lua) {
  expect_arguments(lua, 3);
  JsonOptions& options = options_of(lua);
  exchange_switch(lua, options.sparse_as_object, false);
  exchange_integer(lua, 2, options.sparse_ratio, 0, INT32_MAX);
  exchange_integer(lua, 3, options.sparse_safe_size, 0, INT32_MAX);
  return 3;
}

constexpr luaL_Reg kJsonFunctions[] = {
    {"encode", encode},
    {"decode", decode},
    {"encode_sparse_array", sparse_options},
    {"encode_max_depth", integer_option<&JsonOptions::encode_max_depth, INT32_MAX>},
    {"decode_max_depth", integer_option<&JsonOptions::decode_max_depth, INT32_MAX>},
    {"encode_number_precision", integer_option<&JsonOptions::number_precision, 14>},
    {"encode_keep_buffer", switch_option<&JsonOptions::keep_buffer>},
    {"encode_invalid_numbers", switch_option<&JsonOptions::encode_invalid_numbers>},
    {"decode_invalid_numbers", switch_option<&JsonOptions::decode_invalid_numbers>},
    {"new", open_cjson},
    {},
};

}  // namespace

int open_cjson(lua_State* lua) {
  lua_newtable(lua);
  new (lua_newuserdata(lua, sizeof(JsonOptions))) JsonOptions;
  set_functions(lua, kJsonFunctions, /*upvalues=*/1);
  lua_pushlightuserdata(lua, nullptr);
  lua_setfield(lua, -2, "null");
  push(lua, "cjson");
  lua_setfield(lua, -2, "_NAME");
  push(lua, "2.1.0");
  lua_setfield(lua, -2, "_VERSION");
  return 1;
}

}  // namespace sardine::script
