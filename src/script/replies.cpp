#include "script/replies.h"

#include <algorithm>
#include <charconv>

#include "script/run.h"

namespace sardine::script {
namespace {

template <class Number>
Number parsed(Bytes text) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

class ReplyReader {
 public:
  ReplyReader(lua_State* lua, Bytes reply) : lua_(lua), rest_(reply) {}

  void push_next() {
    const char type = rest_[0];
    const Bytes line = take_line(rest_.find('\r')).substr(1);
    if (type == '$' || type == '*') {
      push_plain(type, parsed<int64_t>(line));
      return;
    }
    switch (type) {
      case ':': lua_pushnumber(lua_, static_cast<double>(parsed<int64_t>(line))); break;
      case '_': lua_pushnil(lua_); break;
      case '#': lua_pushboolean(lua_, line == "t" ? 1 : 0); break;
      case '+': push_text_in("ok", line); break;
      case '(': push_text_in("big_number", line); break;
      case '-': push_error(line); break;
      case '=': push_verbatim(take_line(parsed<size_t>(line))); break;
      case ',':
        lua_pushnumber(lua_, parsed<double>(line));
        wrap_in_table(lua_, "double");
        break;
      default: push_keyed(type, parsed<size_t>(line));
    }
  }

 private:
  Bytes take_line(size_t size) {
    const Bytes line = rest_.substr(0, size);
    rest_.remove_prefix(size + 2);
    note_touched(line);
    return line;
  }

  void push_text_in(const char* field, Bytes text) {
    push(lua_, text);
    wrap_in_table(lua_, field);
  }

  void push_error(Bytes message) {
    push_text_in("err", message);
    lua_pushboolean(lua_, 1);
    lua_setfield(lua_, -2, "ignore_error_stats_update");
  }

  void push_verbatim(Bytes body) {
    push_text_in("format", body.substr(0, 3));
    push(lua_, body.substr(4));
    lua_setfield(lua_, -2, "string");
    wrap_in_table(lua_, "verbatim_string");
  }

  void push_plain(char type, int64_t size) {
    if (size < 0) {
      lua_pushboolean(lua_, 0);
    } else if (type == '$') {
      push(lua_, take_line(static_cast<size_t>(size)));
    } else {
      luaL_checkstack(lua_, 4, "reply is too deep");
      lua_createtable(lua_, static_cast<int>(size), 0);
      for (int index = 1; index <= size; ++index) {
        push_next();
        lua_rawseti(lua_, -2, index);
      }
    }
  }

  // Pushes a map or a set.
  void push_keyed(char type, size_t size) {
    luaL_checkstack(lua_, 5, "reply is too deep");
    lua_newtable(lua_);
    for (; size > 0; --size) {
      push_next();
      if (type == '~') {
        lua_pushboolean(lua_, 1);
      } else {
        push_next();
      }
      lua_rawset(lua_, -3);
    }
    wrap_in_table(lua_, type == '~' ? "set" : "map");
  }

  lua_State* lua_;
  Bytes rest_;
};

class ValueWriter {
 public:
  ValueWriter(lua_State* lua, Run& run) : lua_(lua), run_(run), out_(run.call().reply), start_(out_.mark()) {}

  void write_and_pop() {
    // A few tables that each hold the next twice make a reply of any size.
    if (out_.mark() - start_ > run_.memory_limit) throw CommandError("OOM script's reply is over 'lua-memory-limit'.");
    const int below = lua_gettop(lua_) - 1;
    switch (lua_type(lua_, -1)) {
      case LUA_TSTRING: out_.bulk(text_at(lua_, -1)); break;
      case LUA_TNUMBER: out_.integer(to_int64(lua_tonumber(lua_, -1))); break;
      case LUA_TBOOLEAN: write_boolean(lua_toboolean(lua_, -1) != 0); break;
      case LUA_TTABLE: write_table(); break;
      default: out_.null();
    }
    lua_settop(lua_, below);
  }

 private:
  // Pushes the field only if it has the type.
  bool has_field(Bytes name, int type) {
    if (push_field(lua_, name) == type) return true;
    lua_pop(lua_, 1);
    return false;
  }

  void write_boolean(bool value) {
    if (run_.session().reply.resp3() && out_.resp3()) {
      out_.buffer().append(value ? "#t\r\n" : "#f\r\n");
    } else if (run_.session().reply.resp3() || value) {
      out_.flag(value);
    } else {
      out_.null();
    }
  }

  void write_table() {
    if (!Vm::of(lua_).has_stack_room() || lua_checkstack(lua_, 4) == 0) {
      run_.reply_error("ERR reached lua stack limit", /*counted=*/false);
    } else if (has_field("err", LUA_TSTRING)) {
      const Bytes message = lua_tostring(lua_, -1);
      lua_pop(lua_, 1);
      run_.reply_error(message, /*counted=*/has_field("ignore_error_stats_update", LUA_TBOOLEAN));
    } else if (has_field("ok", LUA_TSTRING)) {
      out_.status(lua_tostring(lua_, -1));
    } else if (has_field("double", LUA_TNUMBER)) {
      out_.real(lua_tonumber(lua_, -1));
    } else if (has_field("big_number", LUA_TSTRING)) {
      write_big_number(std::string(text_at(lua_, -1)));
    } else if (!has_field("verbatim_string", LUA_TTABLE) || !write_verbatim()) {
      write_aggregate();
    }
  }

  void write_aggregate() {
    if (has_field("map", LUA_TTABLE)) {
      write_keyed(/*with_values=*/true);
    } else if (has_field("set", LUA_TTABLE)) {
      write_keyed(/*with_values=*/false);
    } else {
      write_array();
    }
  }

  void write_big_number(std::string digits) {
    std::ranges::replace_if(digits, [](char c) { return c == '\r' || c == '\n'; }, ' ');
    if (out_.resp3()) {
      for (const Bytes part : {Bytes("("), Bytes(digits), Bytes("\r\n")}) out_.buffer().append(part);
    } else {
      out_.bulk(digits);
    }
  }

  // Pops the table on top, and writes it as a verbatim string. Returns false if it lacks a field. Its strings stay
  // valid, since the enclosing table still refers to it.
  bool write_verbatim() {
    const auto text_field = [&](Bytes name) {
      const auto text = push_field(lua_, name) == LUA_TSTRING ? std::optional(text_at(lua_, -1)) : std::nullopt;
      lua_pop(lua_, 1);
      return text;
    };
    const auto format = text_field("format");
    const auto text = text_field("string");
    lua_pop(lua_, 1);
    if (!format || !text) return false;
    const size_t mark = out_.mark();
    out_.verbatim(*text);
    if (out_.resp3()) {
      std::string padded(format->substr(0, 3));
      padded.resize(3, ' ');
      out_.buffer().splice(out_.buffer().view().find("txt", mark), 3, padded);
    }
    return true;
  }

  void write_keyed(bool with_values) {
    size_t size = 0;
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1)) ++size;
    if (with_values) {
      out_.map(size);
    } else {
      out_.set(size);
    }
    for_each_pair(lua_, [&] {
      lua_pushvalue(lua_, -2);
      write_and_pop();
      if (!with_values) return;
      lua_pushvalue(lua_, -1);
      write_and_pop();
    });
  }

  // Writes the table on top as an array, which ends at the first nil.
  void write_array() {
    int size = 0;
    for (lua_rawgeti(lua_, -1, 1); !lua_isnil(lua_, -1); lua_rawgeti(lua_, -1, size + 1)) {
      lua_pop(lua_, 1);
      ++size;
    }
    lua_pop(lua_, 1);
    out_.array(static_cast<size_t>(size));
    for (int index = 1; index <= size; ++index) {
      lua_rawgeti(lua_, -1, index);
      write_and_pop();
    }
  }

  lua_State* lua_;
  Run& run_;
  resp::Writer& out_;
  size_t start_;
};

}  // namespace

void push_reply(lua_State* lua, Bytes reply) { ReplyReader(lua, reply).push_next(); }

void reply_with_value(lua_State* lua, Run& run) { ValueWriter(lua, run).write_and_pop(); }

}  // namespace sardine::script
