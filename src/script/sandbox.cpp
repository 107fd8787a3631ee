#include "script/sandbox.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <string>

#include "base/split_words.h"
#include "script/bit.h"
#include "script/cjson.h"
#include "script/cmsgpack.h"
#include "script/compile.h"
#include "script/read_only.h"
#include "script/struct.h"
#include "script/vm.h"

namespace sardine::script {
namespace {

// In a function installed by StandardLibrary::replace(), the first upvalue is Lua's original function.
int call_original(lua_State* lua) {
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
  return lua_gettop(lua);
}

// Calls the original in this stack frame, which keeps the name and the line in its errors. This suits only an original
// that has no upvalues.
int become_original(lua_State* lua) { return lua_tocfunction(lua, lua_upvalueindex(1))(lua); }

int if_writable(lua_State* lua) {
  expect_writable(lua, 1);
  return become_original(lua);
}

// Lua's matcher recurses for each repetition and capture in the pattern, with no bound of its own.
int if_pattern_is_shallow(lua_State* lua) {
  constexpr ptrdiff_t kMaxDepth = 5000;
  const auto recurses = [](char c) { return Bytes("?*+-()").find(c) != Bytes::npos; };
  const Bytes pattern = lua_type(lua, 2) == LUA_TSTRING ? text_at(lua, 2) : Bytes();
  if (std::ssize(pattern) > kMaxDepth && std::ranges::count_if(pattern, recurses) > kMaxDepth) {
    raise(lua, "pattern too complex");
  }
  return become_original(lua);
}

int find_text(lua_State* lua) {
  const bool is_plain = lua_toboolean(lua, 4) != 0;
  return is_plain ? become_original(lua) : if_pattern_is_shallow(lua);
}

// Lua's own unpack overflows when it counts the results (CVE-2025-46817).
int unpack_table(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  const int64_t first = luaL_optint(lua, 2, 1);
  const int64_t last = lua_isnoneornil(lua, 3) ? static_cast<int>(lua_objlen(lua, 1)) : luaL_checkint(lua, 3);
  const int64_t count = std::max<int64_t>(last - first + 1, 0);
  if (count > LUAI_MAXCSTACK || lua_checkstack(lua, static_cast<int>(count)) == 0) {
    raise(lua, "too many results to unpack");
  }
  for (int64_t index = first; index <= last; ++index) lua_rawgeti(lua, 1, static_cast<int>(index));
  return static_cast<int>(count);
}

int raw_get(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  luaL_checkany(lua, 2);
  if (push_contents(lua, 1)) lua_replace(lua, 1);
  lua_settop(lua, 2);
  lua_rawget(lua, 1);
  return 1;
}

int next_pair(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  if (push_contents(lua, 1)) lua_replace(lua, 1);
  lua_settop(lua, 2);
  if (lua_next(lua, 1) != 0) return 2;
  lua_pushnil(lua);
  return 1;
}

int pairs(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_pushvalue(lua, 1);
  lua_pushnil(lua);
  return 3;
}

// Implements pcall. A command's error is caught as its text, and not as a table.
int protected_call(lua_State* lua) {
  luaL_checkany(lua, 1);
  const bool succeeded = lua_pcall(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0) == 0;
  if (!succeeded && lua_istable(lua, -1)) {
    lua_getfield(lua, -1, "err");
    if (lua_isstring(lua, -1) != 0) lua_insert(lua, -2);
    lua_pop(lua, 1);
  }
  luaL_checkstack(lua, 1, "too many results");
  lua_pushboolean(lua, succeeded ? 1 : 0);
  lua_insert(lua, 1);
  return lua_gettop(lua);
}

// A handler of the error that ends a script would run with hooks off, where nothing could stop it.
int handle_unless_ending(lua_State* lua) { return Vm::of(lua).is_ending() ? 1 : call_original(lua); }

int handled_call(lua_State* lua) {
  luaL_checkany(lua, 2);
  lua_settop(lua, 2);
  lua_pushcclosure(lua, handle_unless_ending, 1);
  lua_insert(lua, 1);
  lua_pushboolean(lua, lua_pcall(lua, 0, LUA_MULTRET, 1) == 0 ? 1 : 0);
  lua_replace(lua, 1);
  return lua_gettop(lua);
}

int give_compiled(lua_State* lua, Bytes source, const char* chunk_name) {
  if (compile(lua, source, chunk_name)) return 1;
  lua_pushnil(lua);
  lua_insert(lua, -2);
  return 2;
}

int load_string(lua_State* lua) {
  const Bytes source = text_argument(lua, 1);
  return give_compiled(lua, source, luaL_optstring(lua, 2, source.data()));
}

int load_pieces(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  const char* chunk_name = luaL_optstring(lua, 2, "=(load)");
  std::string source;
  for (;; lua_pop(lua, 1)) {
    lua_pushvalue(lua, 1);
    lua_call(lua, 0, 1);
    const Bytes piece = text_at(lua, -1);
    if (piece.empty()) return give_compiled(lua, source, chunk_name);
    Vm::of(lua).expect_room(lua, source.size() + piece.size());
    source += piece;
  }
}

int resume_coroutine(lua_State* lua) {
  luaL_argcheck(lua, lua_isthread(lua, 1), 1, "coroutine expected");
  const Vm::InCoroutine inside(Vm::of(lua), lua_tothread(lua, 1));
  return become_original(lua);
}

// Lua's wrapped coroutine is a C function with the coroutine as its first upvalue. This closure has the same first
// upvalue, and Lua's function as its second.
int resume_wrapped(lua_State* lua) {
  const Vm::InCoroutine inside(Vm::of(lua), lua_tothread(lua, lua_upvalueindex(1)));
  return lua_tocfunction(lua, lua_upvalueindex(2))(lua);
}

int wrap_coroutine(lua_State* lua) {
  become_original(lua);
  lua_getupvalue(lua, -1, 1);
  lua_insert(lua, -2);
  lua_pushcclosure(lua, resume_wrapped, 2);
  return 1;
}

int cpu_seconds(lua_State* lua) {
  lua_pushnumber(lua, static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  return 1;
}

int open_os(lua_State* lua) {
  lua_pushcfunction(lua, cpu_seconds);
  wrap_in_table(lua, "clock");
  return 1;
}

// Numbers come from POSIX's rand48, so that a seed gives the same ones as in Redis.
using RandomState = std::array<unsigned short, 3>;

RandomState seeded(uint32_t seed) { return {0x330E, static_cast<uint16_t>(seed), static_cast<uint16_t>(seed >> 16)}; }
RandomState& random_state(lua_State* lua) {
  return *static_cast<RandomState*>(lua_touserdata(lua, lua_upvalueindex(1)));
}

int random_seed(lua_State* lua) {
  random_state(lua) = seeded(static_cast<uint32_t>(to_int64(luaL_checknumber(lua, 1))));
  return 0;
}

int random_number(lua_State* lua) {
  double number = static_cast<double>(nrand48(random_state(lua).data()) % INT32_MAX) / INT32_MAX;
  const int count = lua_gettop(lua);
  if (count > 2) raise(lua, "wrong number of arguments");
  if (count > 0) {
    const double low = count == 2 ? luaL_checkint(lua, 1) : 1;
    const double high = luaL_checkint(lua, count);
    luaL_argcheck(lua, low <= high, count, "interval is empty");
    number = std::floor(number * (high - low + 1)) + low;
  }
  lua_pushnumber(lua, number);
  return 1;
}

// Builds a library on top of the stack, from Lua's, which lies below it.
class StandardLibrary {
 public:
  StandardLibrary(lua_State* lua, lua_CFunction open, const char* name, Bytes kept_names) : lua_(lua), name_(name) {
    if (open != nullptr) {
      lua_pushcfunction(lua, open);
      lua_call(lua, 0, 0);
    }
    lua_getglobal(lua, name);
    lua_newtable(lua);
    const auto names = split_words(kept_names);
    for (const std::string& kept : *names) {
      lua_getfield(lua, -2, kept.c_str());
      lua_setfield(lua, -2, kept.c_str());
    }
  }

  // The function gets the one that it replaces as its upvalue.
  StandardLibrary& replace(const char* name, lua_CFunction function) {
    lua_getfield(lua_, -2, name);
    lua_pushcclosure(lua_, function, 1);
    lua_setfield(lua_, -2, name);
    return *this;
  }

  // Removes Lua's library from the stack, and leaves the new one on top.
  void finish() { lua_remove(lua_, -2); }

  // Moves the new library, made read-only, into the table of globals, which is next on the stack.
  void publish() {
    finish();
    make_read_only(lua_);
    lua_setfield(lua_, -2, name_);
  }

 private:
  lua_State* lua_;
  const char* name_;
};

void open_strings(lua_State* lua) {
  StandardLibrary(lua, luaopen_string, "string", "byte char dump format len lower rep reverse sub upper")
      .replace("find", find_text)
      .replace("gfind", if_pattern_is_shallow)
      .replace("gmatch", if_pattern_is_shallow)
      .replace("gsub", if_pattern_is_shallow)
      .replace("match", if_pattern_is_shallow)
      .publish();

  // Methods of strings come from the same library, and scripts see a read-only likeness of their metatable.
  push(lua, "");
  lua_getfield(lua, -2, "string");
  push_contents(lua, -1);
  wrap_in_table(lua, "__index");
  lua_insert(lua, -2);
  wrap_in_table(lua, "__index");
  make_read_only(lua);
  lua_setfield(lua, -2, "__metatable");
  lua_setmetatable(lua, -2);
  lua_pop(lua, 1);
}

void open_math(lua_State* lua, uint32_t seed) {
  StandardLibrary math(
      lua, luaopen_math, "math",
      "abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp huge ldexp log log10 max min mod modf pi pow "
      "rad sin sinh sqrt tan tanh");
  constexpr luaL_Reg kRandom[] = {{"random", random_number}, {"randomseed", random_seed}, {}};
  new (lua_newuserdata(lua, sizeof(RandomState))) RandomState(seeded(seed));
  set_functions(lua, kRandom, /*upvalues=*/1);
  math.publish();
}

}  // namespace

void open_sandbox(lua_State* lua, uint32_t random_seed) {
  StandardLibrary(
      lua, luaopen_base, "_G",
      "_VERSION assert collectgarbage error gcinfo getmetatable ipairs rawequal select tonumber tostring type")
      .replace("load", load_pieces)
      .replace("loadstring", load_string)
      .replace("next", next_pair)
      .replace("pcall", protected_call)
      .replace("rawget", raw_get)
      .replace("rawset", if_writable)
      .replace("setmetatable", if_writable)
      .replace("unpack", unpack_table)
      .replace("xpcall", handled_call)
      .finish();
  lua_pushcfunction(lua, next_pair);
  lua_pushcclosure(lua, pairs, 1);
  lua_setfield(lua, -2, "pairs");
  StandardLibrary(lua, nullptr, "coroutine", "create running status yield")
      .replace("resume", resume_coroutine)
      .replace("wrap", wrap_coroutine)
      .publish();
  StandardLibrary(lua, luaopen_table, "table", "concat foreach foreachi getn maxn remove setn sort")
      .replace("insert", if_writable)
      .publish();
  open_strings(lua);
  open_math(lua, random_seed);
  constexpr luaL_Reg kOurs[] = {
      {"bit", open_bit}, {"cjson", open_cjson}, {"cmsgpack", open_cmsgpack}, {"os", open_os}, {"struct", open_struct}};
  for (const auto& [name, open] : kOurs) {
    open(lua);
    make_read_only(lua);
    lua_setfield(lua, -2, name);
  }

  lua_pushvalue(lua, -1);
  make_read_only(lua);
  lua_pushvalue(lua, -1);
  lua_replace(lua, LUA_GLOBALSINDEX);
  lua_setfield(lua, -2, "_G");
  forbid_missing_names(lua);
}

}  // namespace sardine::script
