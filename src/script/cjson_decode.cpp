#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

#include "base/ascii.h"
#include "base/buffer.h"
#include "script/cjson.h"
#include "script/vm.h"

namespace sardine::script {
namespace {

// These are the names by which error messages call the tokens.
constexpr Bytes kPunctuation = "{}[]:,";
constexpr Bytes kTokenNames[] = {"T_OBJ_BEGIN", "T_OBJ_END", "T_ARR_BEGIN", "T_ARR_END", "T_COLON", "T_COMMA",
                                 "T_STRING",    "T_NUMBER",  "T_BOOLEAN",   "T_NULL",    "T_END"};
enum class Token : uint8_t {
  kObject,
  kObjectEnd,
  kArray,
  kArrayEnd,
  kColon,
  kComma,
  kString,
  kNumber,
  kBoolean,
  kNull,
  kEnd,
  kBad
};

void append_utf8(Buffer& out, uint32_t code_point) {
  if (code_point < 0x80) {
    out.append_byte(static_cast<uint8_t>(code_point));
    return;
  }
  constexpr uint32_t kFirstOfThreeBytes = 0x800;
  constexpr uint32_t kFirstOfFourBytes = 0x10000;
  int continuation_bytes = 1;
  if (code_point >= kFirstOfThreeBytes) continuation_bytes = 2;
  if (code_point >= kFirstOfFourBytes) continuation_bytes = 3;
  out.append_byte(static_cast<uint8_t>(0xFF80U >> continuation_bytes | code_point >> (6 * continuation_bytes)));
  for (int index = continuation_bytes - 1; index >= 0; --index) {
    out.append_byte(static_cast<uint8_t>(0x80 | (code_point >> (6 * index) & 0x3F)));
  }
}

// Returns whether the text starts with a form of number that strtod() accepts and JSON does not.
bool is_invalid_number(Bytes text) {
  if (text.starts_with('+')) return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.size() > 1 && text[0] == '0') return to_lower(text[1]) == 'x' || is_digit(text[1]);
  return equals_ignoring_case(text.substr(0, 3), "inf") || equals_ignoring_case(text.substr(0, 3), "nan");
}

class JsonDecoder {
 public:
  JsonDecoder(lua_State* lua, const JsonOptions& options, Bytes text)
      : lua_(lua), vm_(Vm::of(lua)), options_(options), text_(text) {}

  void push_document() {
    advance();
    finish_value(0);
    advance();
    expect(Token::kEnd, "the end");
  }

 private:
  Bytes rest() const { return text_.substr(position_); }
  char peek() const { return position_ < text_.size() ? text_[position_] : '\0'; }

  bool take(Bytes word) {
    const bool present = rest().starts_with(word);
    if (present) position_ += word.size();
    return present;
  }

  Token fail(Bytes problem) {
    problem_ = problem;
    token_start_ = position_;
    return Token::kBad;
  }

  // Reads a token. If it is a whole value, that is pushed.
  void advance() {
    while (peek() == ' ' || peek() == '\n' || peek() == '\r' || peek() == '\t') ++position_;
    token_start_ = position_;
    token_ = read_token();
  }

  Token read_token() {
    const char first = peek();
    if (first == '"') return read_string();
    if (first == '-' || is_digit(first)) return read_number();
    if (first == '\0') return Token::kEnd;
    if (const size_t index = kPunctuation.find(first); index != Bytes::npos) {
      ++position_;
      return static_cast<Token>(index);
    }
    if (take("true") || take("false")) {
      lua_pushboolean(lua_, first == 't' ? 1 : 0);
      return Token::kBoolean;
    }
    if (take("null")) {
      lua_pushlightuserdata(lua_, nullptr);
      return Token::kNull;
    }
    return options_.decode_invalid_numbers != 0 && is_invalid_number(rest()) ? read_number() : fail("invalid token");
  }

  Token read_number() {
    const char* start = &text_[position_];
    char* end = nullptr;
    const double number = std::strtod(start, &end);
    if (end == start || (options_.decode_invalid_numbers == 0 && is_invalid_number(rest()))) {
      return fail("invalid number");
    }
    position_ += static_cast<size_t>(end - start);
    lua_pushnumber(lua_, number);
    return Token::kNumber;
  }

  Token read_string() {
    string_.clear();
    ++position_;
    while (!take("\"")) {
      const size_t start = position_;
      while (peek() != '"' && peek() != '\\' && peek() != '\0') ++position_;
      string_.append(text_.substr(start, position_ - start));
      if (peek() == '\0') return fail("unexpected end of string");
      if (rest().starts_with("\\u")) {
        if (!read_code_point()) return fail("invalid unicode escape code");
      } else if (peek() == '\\') {
        const size_t index = rest().size() > 1 ? Bytes("\"\\/bfnrt").find(rest()[1]) : Bytes::npos;
        if (index == Bytes::npos) return fail("invalid escape code");
        string_.append(Bytes("\"\\/\b\f\n\r\t").substr(index, 1));
        position_ += 2;
      }
    }
    push(lua_, string_.view());
    return Token::kString;
  }

  static constexpr size_t kEscapeBytes = Bytes("\\u0000").size();

  static std::optional<uint32_t> code_unit(Bytes text) {
    if (text.size() < kEscapeBytes || !text.starts_with("\\u")) return std::nullopt;
    uint32_t unit = 0;
    const char* end = text.data() + kEscapeBytes;
    return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? std::optional(unit) : std::nullopt;
  }

  bool read_code_point() {
    std::optional<uint32_t> code_point = code_unit(rest());
    if (!code_point || (*code_point & 0xFC00) == 0xDC00) return false;
    if ((*code_point & 0xFC00) == 0xD800) {
      const std::optional<uint32_t> low = code_unit(rest().substr(kEscapeBytes));
      if (!low || (*low & 0xFC00) != 0xDC00) return false;
      code_point = 0x10000 + ((*code_point & 0x3FF) << 10 | (*low & 0x3FF));
      position_ += kEscapeBytes;
    }
    position_ += kEscapeBytes;
    append_utf8(string_, *code_point);
    return true;
  }

  [[noreturn]] void refuse(Bytes expected) {
    raise(lua_,
          fmt::format("Expected {} but found {} at character {}", expected,
                      token_ == Token::kBad ? problem_ : kTokenNames[static_cast<size_t>(token_)], token_start_ + 1));
  }

  void expect(Token token, Bytes description) {
    if (token_ != token) refuse(description);
  }

  // Leaves on the stack the value that starts with the current token.
  void finish_value(int depth) {
    if (token_ >= Token::kString && token_ <= Token::kNull) return;
    if (token_ != Token::kObject && token_ != Token::kArray) refuse("value");
    ++depth;
    if (depth > options_.decode_max_depth || !vm_.has_stack_room() || lua_checkstack(lua_, 4) == 0) {
      raise(lua_, fmt::format("Found too many nested data structures ({}) at character {}", depth, position_));
    }
    const bool is_object = token_ == Token::kObject;
    const Token closer = is_object ? Token::kObjectEnd : Token::kArrayEnd;
    lua_newtable(lua_);
    advance();
    if (token_ == closer) return;
    for (int index = 1;; ++index) {
      if (is_object) {
        finish_member(depth);
      } else {
        finish_value(depth);
        lua_rawseti(lua_, -2, index);
      }
      advance();
      if (token_ == closer) return;
      expect(Token::kComma, is_object ? "comma or object end" : "comma or array end");
      advance();
    }
  }

  void finish_member(int depth) {
    expect(Token::kString, "object key string");
    advance();
    expect(Token::kColon, "colon");
    advance();
    finish_value(depth);
    lua_rawset(lua_, -3);
  }

  lua_State* lua_;
  Vm& vm_;
  const JsonOptions& options_;
  Bytes text_;
  size_t position_ = 0;
  Token token_ = Token::kEnd;
  size_t token_start_ = 0;
  Bytes problem_;  // What is wrong with a bad token.
  Scratch string_;
};

}  // namespace

void decode_json(lua_State* lua, const JsonOptions& options, Bytes text) {
  if (text.size() >= 2 && (text[0] == '\0' || text[1] == '\0')) {
    raise(lua, "JSON parser does not support UTF-16 or UTF-32");
  }
  JsonDecoder(lua, options, text).push_document();
}

}  // namespace sardine::script
