#include "resp/reply.h"

#include <stdexcept>
#include <string>

#include "base/numbers.h"

namespace sardine::resp {
namespace {

constexpr size_t kMaxReplyLineBytes = size_t{64} * 1024;
// A type byte and a carriage return come before the newline.
constexpr size_t kMinLineEnd = 2;

[[noreturn]] void throw_malformed() { throw std::runtime_error("the reply is not in Redis's protocol"); }

}  // namespace

std::optional<size_t> ReplyScanner::scan(Bytes input) {
  while (values_left_ > 0) {
    const Bytes rest = input.substr(scanned_);
    if (!rest.empty() && Bytes("$*:+-").find(rest[0]) == Bytes::npos) throw_malformed();
    const size_t line_end = rest.find('\n');
    if (line_end == Bytes::npos && rest.size() > kMaxReplyLineBytes) throw_malformed();
    if (line_end == Bytes::npos) return std::nullopt;
    if (line_end < kMinLineEnd) throw_malformed();
    size_t size = line_end + 1;
    if (rest[0] == '$' || rest[0] == '*') {
      const int64_t count = parse_integer(rest.substr(1, line_end - 2)).value_or(-2);
      if (count < -1 || count > UINT32_MAX) throw_malformed();
      if (count >= 0 && rest[0] == '$') size += static_cast<size_t>(count) + 2;
      if (count >= 0 && rest[0] == '*') values_left_ += static_cast<size_t>(count);
      if (size > rest.size()) return std::nullopt;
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

std::vector<Reply> Reply::elements() const {
  std::vector<Reply> all;
  if (type() != '*') return all;
  for (Bytes rest = raw_.substr(raw_.find('\n') + 1); !rest.empty();) {
    const size_t size = ReplyScanner().scan(rest).value();
    all.emplace_back(rest.substr(0, size));
    rest.remove_prefix(size);
  }
  return all;
}

Bytes info_field(Bytes info, Bytes name) {
  const size_t found = info.find("\n" + std::string(name) + ":");
  if (found == Bytes::npos) return {};
  info.remove_prefix(found + name.size() + 2);
  return info.substr(0, info.find_first_of("\r\n"));
}

}  // namespace sardine::resp
