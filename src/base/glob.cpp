#include "base/glob.h"

#include <algorithm>

#include "base/error.h"

namespace sardine {
namespace {

// This limit on stars and other wildcards bounds the compiled pattern's memory.
constexpr size_t kMaxSpecials = size_t{64} * 1024;

char take_char(Bytes& pattern) {
  const char c = pattern[0];
  pattern.remove_prefix(1);
  return c;
}

}  // namespace

Glob::Glob(Bytes pattern) : stretches_(1) {
  size_t specials = 0;
  while (!pattern.empty()) {
    Stretch& stretch = stretches_.back();
    const char c = take_char(pattern);
    if (c == '*') {
      if (stretches_.size() > 1 && stretch.text.empty()) continue;
      if (stretches_.size() > 1 && !stretch.wildcards.empty() && stretch.text.size() > kMaxWildStretch) {
        throw CommandError("ERR pattern is too complex: over 256 characters with ? or [] between two stars");
      }
      stretches_.emplace_back();
      ++specials;
    } else {
      if (c == '?' || c == '[') {
        stretch.wildcards.push_back({stretch.text.size(), c == '?' ? CharSet().set() : take_bracket(pattern)});
        ++specials;
      }
      stretch.text += c == '\\' && !pattern.empty() ? take_char(pattern) : c;
      ++min_size_;
    }
    if (specials > kMaxSpecials) throw CommandError("ERR pattern is too complex: over 65536 wildcards");
  }
}

// As in Redis, the pattern's end closes an open bracket, and a range may be backwards and compares signed bytes.
Glob::CharSet Glob::take_bracket(Bytes& pattern) {
  CharSet accepted;
  const bool negated = pattern.starts_with('^');
  if (negated) pattern.remove_prefix(1);
  while (!pattern.empty()) {
    const char c = take_char(pattern);
    if (c == ']') break;
    if (c == '\\' && !pattern.empty()) {
      accepted.set(static_cast<uint8_t>(take_char(pattern)));
    } else if (pattern.size() >= 2 && pattern[0] == '-') {
      const auto rank = [](char end) { return static_cast<uint8_t>(end) ^ 0x80U; };
      const auto [low, high] = std::minmax({rank(c), rank(pattern[1])});
      for (unsigned member = low; member <= high; ++member) accepted.set(member ^ 0x80U);
      pattern.remove_prefix(2);
    } else {
      accepted.set(static_cast<uint8_t>(c));
    }
  }
  return negated ? ~accepted : accepted;
}

bool Glob::Stretch::starts(Bytes subject) const {
  size_t from = 0;
  for (const auto& [position, accepted] : wildcards) {
    if (subject.substr(from, position - from) != Bytes(text).substr(from, position - from)) return false;
    if (!accepted[byte_at(subject, position)]) return false;
    from = position + 1;
  }
  return subject.substr(from).starts_with(Bytes(text).substr(from));
}

size_t Glob::Stretch::find_in(Bytes subject) const {
  if (wildcards.empty()) {
    const void* found = memmem(subject.data(), subject.size(), text.data(), text.size());
    return found == nullptr ? Bytes::npos : static_cast<size_t>(static_cast<const char*>(found) - subject.data());
  }
  for (size_t at = 0; at + text.size() <= subject.size(); ++at) {
    if (starts(subject.substr(at))) return at;
  }
  return Bytes::npos;
}

bool Glob::matches(Bytes text) const {
  const Stretch& first = stretches_.front();
  const Stretch& last = stretches_.back();
  if (text.size() < min_size_ || !first.starts(text)) return false;
  if (stretches_.size() == 1) return text.size() == min_size_;
  if (!last.starts(text.substr(text.size() - last.text.size()))) return false;

  text = text.substr(first.text.size(), text.size() - first.text.size() - last.text.size());
  for (size_t i = 1; i + 1 < stretches_.size(); ++i) {
    const size_t at = stretches_[i].find_in(text);
    if (at == Bytes::npos) return false;
    text.remove_prefix(at + stretches_[i].text.size());
  }
  return true;
}

}  // namespace sardine
