#include "script/cmsgpack.h"

#include <fmt/core.h>

#include <cmath>

#include "script/byte_order.h"
#include "script/vm.h"

namespace sardine::script {
namespace {

constexpr std::endian kOrder = std::endian::big;
// A table below this many others is packed as nil, which ends any cycle.
constexpr int kMaxPackedDepth = 16;
constexpr int64_t kMinOneByteInteger = -32;
constexpr int64_t kMaxOneByteInteger = 127;

// These are the first bytes of values. Where a type has several widths, each next byte means twice the width.
enum Lead : uint8_t {
  kShortMap = 0x80,
  kShortArray = 0x90,
  kShortString = 0xA0,
  kNil = 0xC0,
  kFalse = 0xC2,
  kTrue = 0xC3,
  kFloat = 0xCA,
  kDouble = 0xCB,
  kUnsigned8 = 0xCC,
  kSigned8 = 0xD0,
  kString8 = 0xD9,
  kArray16 = 0xDC,
  kMap16 = 0xDE,
  kSmallNegative = 0xE0,
};

class Packer {
 public:
  explicit Packer(lua_State* lua) : lua_(lua), vm_(Vm::of(lua)) {}

  void write_value(int index, int depth) {
    vm_.expect_room(lua_, out_.size());
    const int type = lua_type(lua_, index);
    if (type == LUA_TSTRING) {
      const Bytes text = text_at(lua_, index);
      write_size(text.size(), kShortString, 32, kString8, 1);
      out_.append(text);
    } else if (type == LUA_TNUMBER) {
      write_number(lua_tonumber(lua_, index));
    } else if (type == LUA_TBOOLEAN) {
      out_.append_byte(lua_toboolean(lua_, index) != 0 ? kTrue : kFalse);
    } else if (type == LUA_TTABLE && depth < kMaxPackedDepth) {
      luaL_checkstack(lua_, 4, "too many arguments to pack");
      lua_pushvalue(lua_, index);
      write_table(depth + 1);
      lua_pop(lua_, 1);
    } else {
      out_.append_byte(kNil);
    }
  }

  Bytes bytes() const { return out_.view(); }

 private:
  // Writes the value in the least width, from `width` on, that has this many bits. `lead` is the lead for `width`.
  void write_widening(uint8_t lead, size_t width, uint64_t value, size_t bits) {
    for (; 8 * width < bits; width *= 2) ++lead;
    out_.append_byte(lead);
    append_integer(out_, value, width, kOrder);
  }

  void write_size(size_t size, uint8_t short_lead, size_t short_sizes, uint8_t lead, size_t width) {
    if (size < short_sizes) {
      out_.append_byte(static_cast<uint8_t>(short_lead + size));
    } else {
      write_widening(lead, width, size, std::bit_width(size));
    }
  }

  void write_number(double number) {
    const int64_t whole = to_int64(number);
    const auto bits = static_cast<uint64_t>(whole);
    if (static_cast<double>(whole) != number) {
      const bool narrow = static_cast<float>(number) == number;
      out_.append_byte(narrow ? kFloat : kDouble);
      append_real(out_, number, narrow ? 4 : 8, kOrder);
    } else if (whole >= kMinOneByteInteger && whole <= kMaxOneByteInteger) {
      out_.append_byte(static_cast<uint8_t>(bits));
    } else if (whole > 0) {
      write_widening(kUnsigned8, 1, bits, std::bit_width(bits));
    } else {
      write_widening(kSigned8, 1, bits, 1 + std::bit_width(~bits));
    }
  }

  void write_table(int depth) {
    size_t count = 0;
    double last = 0;
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; ++count) {
      lua_pop(lua_, 1);
      const double key = lua_type(lua_, -1) == LUA_TNUMBER ? lua_tonumber(lua_, -1) : 0;
      last = key >= 1 && std::floor(key) == key ? std::max(last, key) : HUGE_VAL;
    }
    if (last != static_cast<double>(count)) {
      write_size(count, kShortMap, 16, kMap16, 2);
      for_each_pair(lua_, [&] {
        write_value(-2, depth);
        write_value(-1, depth);
      });
      return;
    }
    write_size(count, kShortArray, 16, kArray16, 2);
    for (size_t index = 1; index <= count; ++index) {
      lua_rawgeti(lua_, -1, static_cast<int>(index));
      write_value(-1, depth);
      lua_pop(lua_, 1);
    }
  }

  lua_State* lua_;
  Vm& vm_;
  Scratch out_;
};

class Unpacker {
 public:
  Unpacker(lua_State* lua, Bytes input) : lua_(lua), vm_(Vm::of(lua)), rest_(input) {}

  size_t bytes_left() const { return rest_.size(); }

  void push_value() {
    luaL_checkstack(lua_, 2, "too many return values at once; use unpack_one or unpack_limit instead.");
    const uint8_t lead = byte_at(take(1), 0);
    const auto among = [&](uint8_t first, int count) { return lead >= first && lead < first + count; };
    const auto operand = [&](uint8_t first, size_t width) { return take(width << (lead - first)); };
    const auto size = [&](uint8_t first, size_t width) { return read_unsigned(operand(first, width), kOrder); };
    if (lead < kShortMap || lead >= kSmallNegative) {
      lua_pushinteger(lua_, static_cast<int8_t>(lead));
    } else if (lead < kShortString) {
      push_table(lead & 15U, /*is_map=*/lead < kShortArray);
    } else if (lead < kNil) {
      push(lua_, take(lead - kShortString));
    } else if (lead == kNil) {
      lua_pushnil(lua_);
    } else if (among(kFalse, 2)) {
      lua_pushboolean(lua_, lead - kFalse);
    } else if (among(kFloat, 2)) {
      lua_pushnumber(lua_, read_real(operand(kFloat, 4), kOrder));
    } else if (among(kUnsigned8, 4)) {
      // As in Redis, a number from 2^63 on comes out negative.
      lua_pushnumber(lua_, static_cast<double>(static_cast<int64_t>(size(kUnsigned8, 1))));
    } else if (among(kSigned8, 4)) {
      lua_pushnumber(lua_, static_cast<double>(read_signed(operand(kSigned8, 1), kOrder)));
    } else if (among(kString8, 3)) {
      push(lua_, take(size(kString8, 1)));
    } else if (among(kArray16, 2)) {
      push_table(size(kArray16, 2), /*is_map=*/false);
    } else if (among(kMap16, 2)) {
      push_table(size(kMap16, 2), /*is_map=*/true);
    } else {
      raise(lua_, "Bad data format in input.");
    }
  }

 private:
  Bytes take(size_t count) {
    if (count > rest_.size()) raise(lua_, "Missing bytes in input.");
    const Bytes taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  void push_table(size_t count, bool is_map) {
    vm_.expect_stack_room(lua_);
    lua_newtable(lua_);
    for (size_t index = 1; index <= count; ++index) {
      if (is_map) {
        push_value();
      } else {
        lua_pushnumber(lua_, static_cast<double>(index));
      }
      push_value();
      lua_rawset(lua_, -3);
    }
  }

  lua_State* lua_;
  Vm& vm_;
  Bytes rest_;
};

int pack(lua_State* lua) {
  const int count = lua_gettop(lua);
  luaL_argcheck(lua, count > 0, 0, "MessagePack pack needs input.");
  Packer packer(lua);
  for (int index = 1; index <= count; ++index) packer.write_value(index, 0);
  push(lua, packer.bytes());
  return 1;
}

// Returns up to `limit` values, after the offset that follows them, which is -1 at the end. With neither a limit nor an
// offset, it returns all the values and nothing else.
int unpack_from(lua_State* lua, int64_t limit, int64_t offset) {
  const Bytes input = text_argument(lua, 1);
  if (offset < 0 || limit < 0) {
    raise(lua, fmt::format("Invalid request to unpack with offset of {} and limit of {}.", offset, limit));
  }
  if (std::cmp_greater(offset, input.size())) {
    raise(lua, fmt::format("Start offset {} greater than input length {}.", offset, input.size()));
  }
  const bool all = limit == 0 && offset == 0;
  lua_settop(lua, 1);
  Unpacker unpacker(lua, input.substr(static_cast<size_t>(offset)));
  int count = 0;
  for (; unpacker.bytes_left() > 0 && (all || count < limit); ++count) unpacker.push_value();
  if (all) return count;
  lua_pushnumber(lua, unpacker.bytes_left() == 0 ? -1 : static_cast<double>(input.size() - unpacker.bytes_left()));
  lua_insert(lua, 2);
  return count + 1;
}

int unpack(lua_State* lua) { return unpack_from(lua, 0, 0); }
int unpack_one(lua_State* lua) { return unpack_from(lua, 1, to_int64(luaL_optnumber(lua, 2, 0))); }
int unpack_limit(lua_State* lua) {
  const int64_t limit = to_int64(luaL_checknumber(lua, 2));
  return unpack_from(lua, limit, to_int64(luaL_optnumber(lua, 3, 0)));
}

constexpr luaL_Reg kMessagePackFunctions[] = {
    {"pack", pack}, {"unpack", unpack}, {"unpack_one", unpack_one}, {"unpack_limit", unpack_limit}, {}};

}  // namespace

int open_cmsgpack(lua_State* lua) {
  lua_newtable(lua);
  set_functions(lua, kMessagePackFunctions);
  push(lua, "cmsgpack");
  lua_setfield(lua, -2, "_NAME");
  push(lua, "lua-cmsgpack 0.4.0");
  lua_setfield(lua, -2, "_VERSION");
  return 1;
}

}  // namespace sardine::script
