#include "codec/skeleton.h"

#include <algorithm>
#include <optional>

#include "base/ascii.h"
#include "codec/template.h"

namespace sardine {
namespace {

constexpr size_t kMaxHoles = 16;
// Binary data has no skeleton to find, but a few bytes of it may be an enum.
constexpr size_t kMaxBinaryBytes = 8;
constexpr size_t kMinHexChars = 8;
constexpr size_t kMinBase64Chars = 16;
constexpr size_t kMaxPaddedDigits = 19;

// A hole, and how much text it takes.
struct Guess {
  Hole hole;
  size_t size;
};

template <bool (*Belongs)(char)>
Bytes leading(Bytes text) {
  size_t size = 0;
  while (size < text.size() && Belongs(text[size])) ++size;
  return {text.data(), size};
}

bool is_base64(char c) { return is_alphanumeric(c) || c == '+' || c == '/' || c == '-' || c == '_'; }
bool is_text(char c) { return static_cast<uint8_t>(c) >= ' ' || is_space(c); }

std::optional<Guess> attempt(Bytes text, std::initializer_list<Hole> holes) {
  Scratch packed;
  for (const Hole hole : holes) {
    if (Bytes rest = text; hole.pack(rest, true, packed)) return Guess{hole, text.size() - rest.size()};
  }
  return std::nullopt;
}

uint8_t width_of(Bytes text) { return static_cast<uint8_t>(text.size()); }

// One or two digits straight after a letter are part of a name ("v2", "md5"), not an id.
bool is_label_number(Bytes text, size_t start, size_t end) {
  return end - start <= 2 && start > 0 && is_letter(text[start - 1]);
}

// Random tokens switch between upper case, lower case and digits far more often than names do.
bool looks_random(Bytes token) {
  const auto sort_of = [](char c) { return is_lower(c) ? 0 : is_upper(c) ? 1 : is_digit(c) ? 2 : 3; };
  size_t switches = 0;
  for (size_t i = 1; i < token.size(); ++i) {
    const int before = sort_of(token[i - 1]);
    const int after = sort_of(token[i]);
    if (before != after && before != 3 && after != 3) ++switches;
  }
  return token.size() >= kMinBase64Chars && switches * 10 >= token.size() * 3;
}

// `text` starts with `word`.
std::optional<Guess> guess_word(Bytes text, Bytes word) {
  const char next = word.size() < text.size() ? text[word.size()] : '\0';
  std::optional<Guess> guess;
  if (word.size() == 8 && next == '-') {
    guess = attempt(text, {{Hole::kLowerUuid}, {Hole::kUpperUuid}});
  } else if (word.size() == 4 && next == '-') {
    guess = attempt(text, {{Hole::kDateTime, ' '}, {Hole::kDateTime, 'T'}, {Hole::kDate}});
  } else if (word.size() == 2 && next == ':') {
    guess = attempt(text, {{Hole::kTime}});
  }
  if (guess || leading<is_digit>(word) == word || leading<is_lower>(word) == word) return guess;

  if (word.size() >= kMinHexChars) {
    guess = attempt(word, {{Hole::kLowerHex, width_of(word)}, {Hole::kUpperHex, width_of(word)}});
  }
  if (guess) return guess;

  const Bytes token = leading<is_base64>(text);
  if (looks_random(token)) {
    guess = attempt(token, {{Hole::kBase64Url, width_of(token)}, {Hole::kBase64, width_of(token)}});
  }
  return guess;
}

// A dot before or after makes it part of a version or an address, whose parts each pack better alone.
std::optional<Guess> guess_fixed_point(Bytes text, size_t start, size_t dot) {
  if (!text.substr(dot).starts_with('.') || text.substr(0, start).ends_with('.')) return std::nullopt;
  const Bytes decimals = leading<is_digit>(text.substr(dot + 1));
  const Bytes after = text.substr(dot + 1 + decimals.size());
  const bool dotted = after.size() > 1 && after[0] == '.' && is_digit(after[1]);
  if (decimals.empty() || decimals.size() >= kMaxPaddedDigits || dotted) return std::nullopt;
  return attempt(text.substr(start), {{Hole::kFixed, width_of(decimals)}});
}

Guess guess_number(Bytes text, size_t start, Bytes digits) {
  if (const auto fixed = guess_fixed_point(text, start, start + digits.size())) return *fixed;
  if (const auto decimal = attempt(digits, {{Hole::kDecimal}})) return *decimal;
  digits = digits.substr(0, kMaxPaddedDigits);
  return {{Hole::kPadded, width_of(digits)}, digits.size()};
}

}  // namespace

bool infer_skeleton(Bytes text, Buffer& skeleton) {
  if (text.size() > Template::kMaxText || (text.size() > kMaxBinaryBytes && leading<is_text>(text) != text))
    return false;
  size_t literal_start = 0;
  size_t holes = 0;
  size_t word_end = 0;
  for (size_t at = 0; at < text.size();) {
    const Bytes rest = text.substr(at);
    std::optional<Guess> guess;
    if (at >= word_end && is_alphanumeric(rest[0])) {
      if (rest.starts_with("0x")) {
        at += 2;
        continue;
      }
      const Bytes word = leading<is_alphanumeric>(rest);
      word_end = at + word.size();
      guess = guess_word(rest, word);
    }
    const Bytes digits = leading<is_digit>(rest);
    if (!guess && !digits.empty() && !is_label_number(text, at, at + digits.size())) {
      guess = guess_number(text, at, digits);
    }
    if (!guess) {
      at += std::max({digits.size(), leading<is_letter>(rest).size(), size_t{1}});
      continue;
    }
    if (++holes > kMaxHoles) return false;
    Template::add_hole(skeleton, text.substr(literal_start, at - literal_start), guess->hole);
    literal_start = at += guess->size;
  }
  Template::end(skeleton, text.substr(literal_start));
  return true;
}

}  // namespace sardine
