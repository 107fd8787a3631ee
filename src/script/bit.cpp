#include "script/bit.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <functional>

namespace sardine::script {
namespace {

// Adding this rounds a double to an integer, and leaves that in the low bits, modulo 2^32.
constexpr double kRoundingBias = 0x1.8p52;

uint32_t bits_argument(lua_State* lua, int index) {
  return static_cast<uint32_t>(std::bit_cast<uint64_t>(luaL_checknumber(lua, index) + kRoundingBias));
}

int return_bits(lua_State* lua, uint32_t bits) {
  lua_pushinteger(lua, static_cast<int32_t>(bits));
  return 1;
}

int to_bit(lua_State* lua) { return return_bits(lua, bits_argument(lua, 1)); }
int invert(lua_State* lua) { return return_bits(lua, ~bits_argument(lua, 1)); }
int swap_bytes(lua_State* lua) { return return_bits(lua, __builtin_bswap32(bits_argument(lua, 1))); }

// The arguments after the first are checked from the last, which decides the error if several are wrong.
template <class Operation>
int fold_bits(lua_State* lua) {
  uint32_t bits = bits_argument(lua, 1);
  for (int index = lua_gettop(lua); index > 1; --index) bits = Operation()(bits, bits_argument(lua, index));
  return return_bits(lua, bits);
}

uint32_t shifted_left(uint32_t bits, int count) { return bits << count; }
uint32_t shifted_right(uint32_t bits, int count) { return bits >> count; }
uint32_t shifted_with_sign(uint32_t bits, int count) {
  return static_cast<uint32_t>(static_cast<int32_t>(bits) >> count);
}
uint32_t rotated_left(uint32_t bits, int count) { return std::rotl(bits, count); }
uint32_t rotated_right(uint32_t bits, int count) { return std::rotr(bits, count); }

template <uint32_t (*moved)(uint32_t, int)>
int move_bits(lua_State* lua) {
  const uint32_t bits = bits_argument(lua, 1);
  return return_bits(lua, moved(bits, static_cast<int>(bits_argument(lua, 2) % 32)));
}

// A negative number of digits asks for upper case.
int to_hex(lua_State* lua) {
  constexpr int kMaxDigits = 8;
  const uint32_t bits = bits_argument(lua, 1);
  const int asked = lua_isnone(lua, 2) ? kMaxDigits : static_cast<int32_t>(bits_argument(lua, 2));
  const auto digits = static_cast<size_t>(std::abs(std::clamp(asked, -kMaxDigits, kMaxDigits)));
  const std::string all = asked < 0 ? fmt::format("{:08X}", bits) : fmt::format("{:08x}", bits);
  push(lua, Bytes(all).substr(all.size() - digits));
  return 1;
}

constexpr luaL_Reg kBitFunctions[] = {
    {"tobit", to_bit},
    {"bnot", invert},
    {"band", fold_bits<std::bit_and<>>},
    {"bor", fold_bits<std::bit_or<>>},
    {"bxor", fold_bits<std::bit_xor<>>},
    {"lshift", move_bits<shifted_left>},
    {"rshift", move_bits<shifted_right>},
    {"arshift", move_bits<shifted_with_sign>},
    {"rol", move_bits<rotated_left>},
    {"ror", move_bits<rotated_right>},
    {"bswap", swap_bytes},
    {"tohex", to_hex},
    {},
};

}  // namespace

int open_bit(lua_State* lua) {
  lua_newtable(lua);
  set_functions(lua, kBitFunctions);
  return 1;
}

}  // namespace sardine::script
