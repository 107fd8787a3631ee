#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/buffer.h"
#include "script/cjson.h"
#include "script/vm.h"

namespace sardine::script {
namespace {

class JsonEncoder {
 public:
  JsonEncoder(lua_State* lua, const JsonOptions& options) : lua_(lua), vm_(Vm::of(lua)), options_(options) {}

  // Writes the value on top of the stack.
  void write_value(int depth) {
    vm_.expect_room(lua_, out_.size());
    switch (lua_type(lua_, -1)) {
      case LUA_TSTRING: write_string(text_at(lua_, -1)); break;
      case LUA_TNUMBER: write_number(lua_tonumber(lua_, -1)); break;
      case LUA_TBOOLEAN: out_.append(lua_toboolean(lua_, -1) != 0 ? "true" : "false"); break;
      case LUA_TTABLE: write_table(depth + 1); break;
      case LUA_TNIL:
      case LUA_TLIGHTUSERDATA: out_.append("null"); break;
      default: refuse(luaL_typename(lua_, -1), "type not supported");
    }
  }

  Bytes text() const { return out_.view(); }

 private:
  [[noreturn]] void refuse(Bytes type, Bytes reason) {
    raise(lua_, fmt::format("Cannot serialise {}: {}", type, reason));
  }

  void write_string(Bytes text) {
    out_.append_byte('"');
    for (const char c : text) {
      const auto byte = static_cast<uint8_t>(c);
      if (byte >= ' ' && c != '"' && c != '\\' && c != '/' && c != '\x7F') {
        out_.append_byte(byte);
        continue;
      }
      if (const size_t index = Bytes("\"\\/\b\f\n\r\t").find(c); index != Bytes::npos) {
        out_.append_byte('\\');
        out_.append(Bytes("\"\\/bfnrt").substr(index, 1));
      } else {
        out_.append(fmt::format("\\u{:04x}", byte));
      }
      vm_.expect_room(lua_, out_.size());
    }
    out_.append_byte('"');
  }

  void write_number(double number) {
    constexpr size_t kMaxChars = 32;
    if (!std::isfinite(number) && options_.encode_invalid_numbers == JsonOptions::kRefused) {
      refuse("number", "must not be NaN or Inf");
    } else if (!std::isfinite(number) && options_.encode_invalid_numbers == JsonOptions::kNull) {
      out_.append("null");
    } else if (std::isnan(number)) {
      out_.append("nan");
    } else {
      char* start = out_.room(kMaxChars);
      out_.commit(
          std::to_chars(start, start + kMaxChars, number, std::chars_format::general, options_.number_precision).ptr);
    }
  }

  // Returns the highest index of the table on top, or 0 if the table is to be written as an object.
  int array_size() {
    double last = 0;
    double count = 0;
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; ++count) {
      lua_pop(lua_, 1);
      const double key = lua_type(lua_, -1) == LUA_TNUMBER ? lua_tonumber(lua_, -1) : 0;
      if (key < 1 || key >= INT32_MAX || std::floor(key) != key) {
        lua_pop(lua_, 1);
        return 0;
      }
      last = std::max(last, key);
    }
    const bool sparse =
        options_.sparse_ratio > 0 && last > count * options_.sparse_ratio && last > options_.sparse_safe_size;
    if (sparse && options_.sparse_as_object == 0) refuse("table", "excessively sparse array");
    return sparse ? 0 : static_cast<int>(last);
  }

  void write_table(int depth) {
    if (depth > options_.encode_max_depth || !vm_.has_stack_room() || lua_checkstack(lua_, 4) == 0) {
      raise(lua_, fmt::format("Cannot serialise, excessive nesting ({})", depth));
    }
    const int size = array_size();
    if (size == 0) {
      write_object(depth);
      return;
    }
    for (int index = 1; index <= size; ++index) {
      out_.append_byte(index == 1 ? '[' : ',');
      lua_rawgeti(lua_, -1, index);
      write_value(depth);
      lua_pop(lua_, 1);
    }
    out_.append_byte(']');
  }

  void write_object(int depth) {
    out_.append_byte('{');
    const size_t start = out_.size();
    for_each_pair(lua_, [&] {
      if (out_.size() > start) out_.append_byte(',');
      if (lua_type(lua_, -2) == LUA_TSTRING) {
        write_string(text_at(lua_, -2));
      } else if (lua_type(lua_, -2) == LUA_TNUMBER) {
        out_.append_byte('"');
        write_number(lua_tonumber(lua_, -2));
        out_.append_byte('"');
      } else {
        refuse(luaL_typename(lua_, -2), "table key must be a number or string");
      }
      out_.append_byte(':');
      write_value(depth);
    });
    out_.append_byte('}');
  }

  lua_State* lua_;
  Vm& vm_;
  const JsonOptions& options_;
  Scratch out_;
};

}  // namespace

void encode_json(lua_State* lua, const JsonOptions& options) {
  JsonEncoder encoder(lua, options);
  encoder.write_value(0);
  push(lua, encoder.text());
}

}  // namespace sardine::script
