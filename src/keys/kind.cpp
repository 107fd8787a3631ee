#include "keys/kind.h"

#include <algorithm>

#include "base/ascii.h"

namespace sardine {
namespace {

constexpr size_t kMaxWordBytes = 32;
constexpr size_t kMaxExaminedBytes = 256;
constexpr size_t kMaxSkippedBytes = 4;
constexpr size_t kMaxIdDigits = 19;

bool is_separator(char c) { return c == ':' || c == '/' || c == '_' || c == '.' || c == '|' || c == '#'; }

Bytes leading_word(Bytes text) {
  size_t size = 0;
  while (size < std::min(text.size(), kMaxWordBytes) && is_letter(text[size])) ++size;
  return text.substr(0, size);
}

}  // namespace

KeyKind kind_of(Bytes key) {
  // Django's keys start with ":1:", and a hash tag starts with "{".
  for (size_t skipped = 0; skipped < kMaxSkippedBytes && !key.empty() && !is_letter(key[0]); ++skipped) {
    key.remove_prefix(1);
  }
  const Bytes family = leading_word(key);
  const Bytes rest = key.substr(family.size());
  if (family.empty() || rest.empty()) return {};
  if (!is_separator(rest[0])) {
    // In `user7` the word is a name, but in `bead7f3c` it is the start of an id.
    const bool is_name = rest.size() <= kMaxIdDigits && std::ranges::all_of(rest, is_digit);
    return {.family = is_name ? family : Bytes()};
  }

  const size_t last_separator = rest.substr(0, kMaxExaminedBytes).rfind(rest[0]);
  if (last_separator == 0) return {.family = family};
  const Bytes second = leading_word(rest.substr(1));
  const Bytes last = rest.substr(last_separator + 1);
  const bool second_is_word = rest[1 + second.size()] == rest[0];
  const bool ends_in_word = leading_word(last) == last && std::ranges::any_of(rest.substr(0, last_separator), is_digit);
  const Bytes qualifier = second_is_word ? second : Bytes();
  const Bytes suffix = ends_in_word ? last : Bytes();
  return {.family = family, .qualifier = qualifier, .suffix = suffix};
}

}  // namespace sardine
