#include "resp/reply.h"

#include <charconv>
#include <stdexcept>
#include <string>

#include "base/numbers.h"

namespace sardine::resp {
namespace {

constexpr size_t kMaxReplyLineBytes = size_t{64} * 1024;
// A type byte and a carriage return come before the newline.
constexpr size_t kMinLineEnd = 2;

[[noreturn]] void throw_malformed() { throw std::runtime_error("the reply is not in Redis's protocol"); }

// Says what follows a value's first line.
enum class Shape : uint8_t { kLine, kSized, kList, kPairs, kAttributes };

Shape shape_of(char type) {
  switch (type) {
    case '+':
    case '-':
    case ':':
    case '_':
    case ',':
    case '#':
    case '(': return Shape::kLine;
    case '$':
    case '=':
    case '!': return Shape::kSized;
    case '*':
    case '~':
    case '>': return Shape::kList;
    case '%': return Shape::kPairs;
    case '|': return Shape::kAttributes;
    default: throw_malformed();
  }
}

// Removes a line such as "$12\r\n", which must be valid and not negative, and returns its number.
size_t take_header(Bytes& text) {
  size_t number = 0;
  size_t at = 1;
  for (; text[at] >= '0' && text[at] <= '9' && text[at + 1] != '\n'; ++at) {
    number = number * 10 + static_cast<size_t>(text[at] - '0');
  }
  text.remove_prefix(at + 2);
  return number;
}

// Returns whether any count with this label is above 0, or nothing if there is no such label.
std::optional<bool> counts_any(Bytes info, Bytes label) {
  std::optional<bool> has_any;
  for (size_t at = info.find(label); at != Bytes::npos; at = info.find(label, at + 1)) {
    has_any = has_any.value_or(false) || !info.substr(at + label.size()).starts_with('0');
  }
  return has_any;
}

}  // namespace

std::optional<size_t> ReplyScanner::scan(Bytes input) {
  while (values_left_ > 0) {
    const Bytes rest = input.substr(scanned_);
    if (rest.empty()) return std::nullopt;
    const Shape shape = shape_of(rest[0]);
    const size_t line_end = rest.find('\n');
    if (line_end == Bytes::npos && rest.size() > kMaxReplyLineBytes) throw_malformed();
    if (line_end == Bytes::npos) return std::nullopt;
    if (line_end < kMinLineEnd) throw_malformed();
    size_t size = line_end + 1;
    if (shape != Shape::kLine) {
      const int64_t count = parse_integer(rest.substr(1, line_end - 2)).value_or(-2);
      if (count < -1 || count > UINT32_MAX) throw_malformed();
      if (count >= 0 && shape == Shape::kSized) size += static_cast<size_t>(count) + 2;
      if (size > rest.size()) return std::nullopt;
      if (count > 0 && shape != Shape::kSized)
        values_left_ += static_cast<size_t>(count) * (shape == Shape::kList ? 1 : 2);
      // Attributes are followed by the value that they describe.
      if (shape == Shape::kAttributes) ++values_left_;
    }
    scanned_ += size;
    --values_left_;
  }
  const size_t size = scanned_;
  *this = {};
  return size;
}

Bytes Reply::text() const {
  if (type() == '*' || is_null()) return {};
  const size_t start = type() == '$' ? raw_.find('\n') + 1 : 1;
  return raw_.substr(start, raw_.size() - 2 - start);
}

int64_t Reply::integer() const { return parse_integer(text()).value_or(0); }

// The reply has been checked, so the last element is all that is left, and a string's size is in its first line.
std::vector<Reply> Reply::elements() const {
  if ((type() != '*' && type() != '>') || is_null()) return {};
  Bytes rest = raw_;
  std::vector<Reply> all(take_header(rest));
  for (Reply& element : all) {
    size_t size = rest.size();
    if (Bytes body = rest; rest[0] == '$' && rest[1] != '-') {
      const size_t text_size = take_header(body);
      size = rest.size() - body.size() + text_size + 2;
    } else if (&element != &all.back()) {
      size = ReplyScanner().scan(rest).value();
    }
    element = Reply(rest.substr(0, size));
    rest.remove_prefix(size);
  }
  return all;
}

Reply Reply::field(Bytes name) const {
  const std::vector<Reply> all = elements();
  for (size_t i = 0; i + 1 < all.size(); i += 2) {
    if (all[i].text() == name) return all[i + 1];
  }
  return {};
}

int64_t info_number(Bytes info, Bytes name) { return parse_integer(info_field(info, name)).value_or(0); }

// The first label is Redis's, and the second Valkey's.
std::optional<bool> info_has_field_deadlines(Bytes info) {
  const std::optional<bool> in_redis = counts_any(info, ",subexpiry=");
  return in_redis ? in_redis : counts_any(info, ",keys_with_volatile_items=");
}

std::optional<bool> info_has_deadlines(Bytes info) { return counts_any(info, ",expires="); }

// A database's line looks like "db0:keys=5,expires=0".
std::map<int, uint64_t> info_key_counts(Bytes info) {
  constexpr Bytes kStart = "\ndb";
  constexpr Bytes kKeys = ":keys=";
  std::map<int, uint64_t> counts;
  for (size_t at = info.find(kStart); at != Bytes::npos; at = info.find(kStart, at + 1)) {
    int database = 0;
    const Bytes rest(std::from_chars(info.begin() + at + kStart.size(), info.end(), database).ptr, info.end());
    if (rest.starts_with(kKeys)) std::from_chars(rest.begin() + kKeys.size(), rest.end(), counts[database]);
  }
  return counts;
}

Bytes info_field(Bytes info, Bytes name) {
  const size_t found = info.find("\n" + std::string(name) + ":");
  if (found == Bytes::npos) return {};
  info.remove_prefix(found + name.size() + 2);
  return info.substr(0, info.find_first_of("\r\n"));
}

}  // namespace sardine::resp
