#include "script/struct.h"

#include <fmt/core.h>

#include "base/ascii.h"
#include "script/byte_order.h"
#include "script/vm.h"

namespace sardine::script {
namespace {

struct Field {
  enum Kind : uint8_t { kSigned, kUnsigned, kReal, kChars, kTerminated, kPadding };

  Kind kind;
  size_t size;  // 0 where the data decides.
};

// Reads the format, which is the first argument.
class Format {
 public:
  explicit Format(lua_State* lua) : lua_(lua), rest_(luaL_checkstring(lua, 1)) {}

  std::optional<Field> next() {
    while (!rest_.empty()) {
      const char option = rest_[0];
      rest_.remove_prefix(1);
      const Field::Kind integer = is_lower(option) ? Field::kSigned : Field::kUnsigned;
      switch (option) {
        case 'b':
        case 'B': return Field{integer, 1};
        case 'h':
        case 'H': return Field{integer, 2};
        case 'l':
        case 'L':
        case 'T': return Field{integer, 8};
        case 'i':
        case 'I': return Field{integer, integer_size()};
        case 'f': return Field{Field::kReal, 4};
        case 'd': return Field{Field::kReal, 8};
        case 'c': return Field{Field::kChars, number_or(1)};
        case 's': return Field{Field::kTerminated, 0};
        case 'x': return Field{Field::kPadding, 1};
        case '<': order_ = std::endian::little; break;
        case '>': order_ = std::endian::big; break;
        case '!': read_alignment(); break;
        case ' ': break;
        default: luaL_argerror(lua_, 1, fmt::format("invalid format option '{}'", option).c_str());
      }
    }
    return std::nullopt;
  }

  std::endian order() const { return order_; }

  size_t padding_before(const Field& field, size_t offset) const {
    if (field.size == 0 || field.kind == Field::kChars) return 0;
    const size_t unit = std::min(field.size, alignment_);
    return (unit - (offset & (unit - 1))) & (unit - 1);
  }

 private:
  size_t number_or(size_t otherwise) {
    if (rest_.empty() || !is_digit(rest_[0])) return otherwise;
    size_t number = 0;
    for (; !rest_.empty() && is_digit(rest_[0]); rest_.remove_prefix(1)) {
      number = number * 10 + static_cast<size_t>(rest_[0] - '0');
      if (number > INT32_MAX) raise(lua_, "integral size overflow");
    }
    return number;
  }

  size_t integer_size() {
    constexpr size_t kMaxSize = 32;
    const size_t size = number_or(4);
    if (size > kMaxSize) raise(lua_, fmt::format("integral size {} is larger than limit of {}", size, kMaxSize));
    return size;
  }

  void read_alignment() {
    alignment_ = number_or(8);
    if (!std::has_single_bit(alignment_)) raise(lua_, fmt::format("alignment {} is not a power of 2", alignment_));
  }

  lua_State* lua_;
  Bytes rest_;
  std::endian order_ = std::endian::native;
  size_t alignment_ = 1;
};

uint64_t to_bits(double number) {
  return number >= 0x1p63 && number < 0x1p64 ? static_cast<uint64_t>(number) : static_cast<uint64_t>(to_int64(number));
}

int pack_struct(lua_State* lua) {
  Format format(lua);
  Scratch out;
  int argument = 1;
  // A missing argument is then reported as nil.
  lua_pushnil(lua);
  while (const auto field = format.next()) {
    Vm::of(lua).expect_room(lua, out.size());
    out.append_zeros(format.padding_before(*field, out.size()));
    if (field->kind == Field::kPadding) {
      out.append_byte(0);
    } else if (field->kind == Field::kReal) {
      append_real(out, luaL_checknumber(lua, ++argument), field->size, format.order());
    } else if (field->kind == Field::kChars || field->kind == Field::kTerminated) {
      const Bytes text = text_argument(lua, ++argument);
      luaL_argcheck(lua, text.size() >= field->size, argument + 1, "string too short");
      out.append(field->size == 0 ? text : text.substr(0, field->size));
      if (field->kind == Field::kTerminated) out.append_byte(0);
    } else {
      append_integer(out, to_bits(luaL_checknumber(lua, ++argument)), field->size, format.order());
    }
  }
  push(lua, out.view());
  return 1;
}

// Returns the bytes that a field takes from the start of `rest`. The size of a "c0" is the value before it, which is
// popped.
Bytes field_bytes(lua_State* lua, const Field& field, Bytes rest, bool follows_a_value) {
  size_t size = field.size;
  if (field.kind == Field::kTerminated) {
    size = rest.find('\0') + 1;
    if (size == 0) raise(lua, "unfinished string in data");
  } else if (field.kind == Field::kChars && size == 0) {
    if (!follows_a_value || lua_isnumber(lua, -1) == 0) raise(lua, "format 'c0' needs a previous size");
    size = static_cast<size_t>(to_int64(lua_tonumber(lua, -1)));
    lua_pop(lua, 1);
  }
  luaL_argcheck(lua, size <= rest.size(), 2, "data string too short");
  return rest.substr(0, size);
}

int unpack_struct(lua_State* lua) {
  Format format(lua);
  const Bytes data = text_argument(lua, 2);
  const int64_t start = to_int64(luaL_optnumber(lua, 3, 1));
  luaL_argcheck(lua, start >= 1, 3, "offset must be 1 or greater");
  auto offset = static_cast<size_t>(start - 1);
  const int base = lua_gettop(lua);
  while (const auto field = format.next()) {
    offset += format.padding_before(*field, offset);
    luaL_argcheck(lua, offset <= data.size(), 2, "data string too short");
    luaL_checkstack(lua, 2, "too many results");
    const Bytes bytes = field_bytes(lua, *field, data.substr(offset), lua_gettop(lua) > base);
    offset += bytes.size();
    switch (field->kind) {
      case Field::kSigned: lua_pushnumber(lua, static_cast<double>(read_signed(bytes, format.order()))); break;
      case Field::kUnsigned: lua_pushnumber(lua, static_cast<double>(read_unsigned(bytes, format.order()))); break;
      case Field::kReal: lua_pushnumber(lua, read_real(bytes, format.order())); break;
      case Field::kChars: push(lua, bytes); break;
      case Field::kTerminated: push(lua, bytes.substr(0, bytes.size() - 1)); break;
      case Field::kPadding: break;
    }
  }
  lua_pushnumber(lua, static_cast<double>(offset + 1));
  return lua_gettop(lua) - base;
}

int size(lua_State* lua) {
  Format format(lua);
  size_t total = 0;
  while (const auto field = format.next()) {
    luaL_argcheck(lua, field->kind != Field::kTerminated, 1, "option 's' has no fixed size");
    luaL_argcheck(lua, field->kind != Field::kChars || field->size > 0, 1, "option 'c0' has no fixed size");
    total += format.padding_before(*field, total) + field->size;
  }
  lua_pushnumber(lua, static_cast<double>(total));
  return 1;
}

constexpr luaL_Reg kStructFunctions[] = {{"pack", pack_struct}, {"unpack", unpack_struct}, {"size", size}, {}};

}  // namespace

int open_struct(lua_State* lua) {
  lua_newtable(lua);
  set_functions(lua, kStructFunctions);
  return 1;
}

}  // namespace sardine::script
