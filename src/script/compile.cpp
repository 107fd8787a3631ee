#include "script/compile.h"

#include <fmt/core.h>

namespace sardine::script {
namespace {

// The lexer counts a long bracket's level in an int, which must not overflow (CVE-2025-46819).
constexpr size_t kMaxSourceBytes = size_t{64} << 20;

}  // namespace

bool compile(lua_State* lua, Bytes source, const char* chunk_name) {
  if (source.size() > kMaxSourceBytes) {
    push(lua, fmt::format("the source is longer than {} MB", kMaxSourceBytes >> 20));
    return false;
  }
  // Lua takes a chunk that starts with this byte for bytecode, which it trusts. After a space, the byte is a syntax
  // error.
  if (source.starts_with(LUA_SIGNATURE[0])) source = " \x1B";

  // The parser does not keep the chunk's name from the collector (CVE-2025-49844). So the name is held here, and
  // nothing is collected meanwhile.
  lua_pushstring(lua, chunk_name);
  lua_gc(lua, LUA_GCSTOP, 0);
  const int status = luaL_loadbuffer(lua, source.data(), source.size(), chunk_name);
  lua_gc(lua, LUA_GCRESTART, 0);
  lua_remove(lua, -2);
  return status == 0;
}

}  // namespace sardine::script
