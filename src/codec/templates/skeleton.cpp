#include "codec/templates/skeleton.h"

#include <algorithm>
#include <optional>

#include "base/ascii.h"
#include "codec/random_text.h"
#include "codec/templates/template.h"
#include "keys/id.h"

namespace sardine {
namespace {

using Kind = NumberFormat::Kind;

constexpr size_t kMaxPlaceholders = 16;
// Binary data has no skeleton to find, but a few bytes of it may be an enum.
constexpr size_t kMaxBinaryBytes = 8;
constexpr size_t kMinHexChars = 8;
constexpr size_t kMinRandomChars = 16;
constexpr size_t kMaxPaddedDigits = 19;

// Holds a placeholder, and the size of the text that it matches.
struct Guess {
  Placeholder placeholder;
  size_t size;
};

bool is_printable(char c) { return static_cast<uint8_t>(c) >= ' ' || is_space(c); }

std::optional<Guess> attempt(Bytes text, std::initializer_list<Placeholder> placeholders) {
  Scratch packed;
  for (const Placeholder placeholder : placeholders) {
    if (Bytes rest = text; placeholder.pack(rest, true, packed)) return Guess{placeholder, text.size() - rest.size()};
  }
  return std::nullopt;
}

uint8_t width_of(Bytes text) { return static_cast<uint8_t>(text.size()); }

// Guesses a UUID, date, time, address, hex, base32 or base64 placeholder for the front of `text`, which starts with
// `word`.
std::optional<Guess> guess_word(Bytes text, Bytes word) {
  const char next = word.size() < text.size() ? text[word.size()] : '\0';
  std::optional<Guess> guess;
  if (word.size() == 8 && next == '-') {
    guess = attempt(text, {{Placeholder::kLowerUuid}, {Placeholder::kUpperUuid}});
  } else if (word.size() == 4 && next == '-') {
    guess = attempt(text, {Placeholder::number({Kind::kDateTime, 0, ' '}),
                           Placeholder::number({Kind::kDateTime, 0, 'T'}), Placeholder::number({Kind::kDate})});
  } else if (word.size() == 4 && next == ':' && (word[0] == '2' || word[0] == 'f')) {
    // Public and private addresses all start in this way.
    guess = attempt(text, {{Placeholder::kIpv6}});
  } else if (word.size() == 2 && next == ':') {
    guess = attempt(text, {Placeholder::number({Kind::kTime})});
  } else if (word.size() <= 3 && next == '.') {
    guess = attempt(text, {Placeholder::number({Kind::kIpv4})});
  }
  if (guess || leading<is_digit>(word) == word || leading<is_lower>(word) == word) return guess;

  if (word.size() >= kMinHexChars) {
    guess = attempt(word, {{Placeholder::kLowerHex, width_of(word)}, {Placeholder::kUpperHex, width_of(word)}});
  }
  if (!guess && word.size() >= kMinRandomChars && looks_random(word)) {
    const uint8_t width = width_of(word);
    guess = attempt(word, {{Placeholder::kUpperCrockford, width},
                           {Placeholder::kLowerBase32Hex, width},
                           {Placeholder::kLowerCrockford, width}});
  }
  if (guess) return guess;

  const Bytes chars = leading<is_base64>(text);
  if (chars.size() >= kMinRandomChars && looks_random(chars)) {
    guess = attempt(chars, {{Placeholder::kBase64Url, width_of(chars)}, {Placeholder::kBase64, width_of(chars)}});
  }
  return guess;
}

// A ULID starts with a zero until the year 3084. With that as literal text, the rest fits in 16 bytes.
bool is_ulid(Bytes word) {
  constexpr uint8_t kUlidChars = 26;
  return word.size() == kUlidChars && word.starts_with("01") &&
         !attempt(word, {{Placeholder::kLowerHex, kUlidChars}, {Placeholder::kUpperHex, kUlidChars}}) &&
         attempt(word, {{Placeholder::kUpperCrockford, kUlidChars}, {Placeholder::kLowerCrockford, kUlidChars}});
}

// A further dot before or after a number makes it part of a version or an address, whose parts pack better separately.
std::optional<Guess> guess_fixed_point(Bytes text, size_t start, size_t dot) {
  if (!text.substr(dot).starts_with('.') || text.substr(0, start).ends_with('.')) return std::nullopt;
  const Bytes decimals = leading<is_digit>(text.substr(dot + 1));
  const Bytes after = text.substr(dot + 1 + decimals.size());
  const bool dotted = after.size() > 1 && after[0] == '.' && is_digit(after[1]);
  if (decimals.empty() || decimals.size() >= kMaxPaddedDigits || dotted) return std::nullopt;
  return attempt(text.substr(start), {Placeholder::number({Kind::kDecimal, width_of(decimals)})});
}

Guess guess_number(Bytes text, size_t start, Bytes digits) {
  if (const auto fixed = guess_fixed_point(text, start, start + digits.size())) return *fixed;
  if (const auto decimal = attempt(digits, {Placeholder::number({})})) return *decimal;
  digits = digits.substr(0, kMaxPaddedDigits);
  return {Placeholder::number({Kind::kPadded, width_of(digits)}), digits.size()};
}

}  // namespace

bool infer_skeleton(Bytes text, Buffer& skeleton, FirstId first_id) {
  if (text.size() > Template::kMaxText) return false;
  const std::optional<BinaryId> binary_id = find_binary_id(text);
  if (binary_id) text.remove_suffix(binary_id->size);
  if (text.size() > kMaxBinaryBytes && leading<is_printable>(text) != text) return false;

  size_t literal_start = 0;
  size_t placeholders = 0;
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
      if (is_ulid(word)) {
        ++at;
        word_end = at;
        continue;
      }
      word_end = at + word.size();
      guess = guess_word(rest, word);
    }
    const Bytes digits = leading<is_digit>(rest);
    if (!guess && !digits.empty() && !is_label(text, at, at + digits.size())) {
      guess = guess_number(text, at, digits);
    }
    if (!guess) {
      at += std::max({digits.size(), leading<is_letter>(rest).size(), size_t{1}});
      continue;
    }
    if (first_id == FirstId::kLiteral && guess->placeholder.kind != Placeholder::kNumber) {
      first_id = FirstId::kPlaceholder;
      at += guess->size;
      continue;
    }
    ++placeholders;
    if (placeholders > kMaxPlaceholders) return false;
    Template::add_placeholder(skeleton, text.substr(literal_start, at - literal_start), guess->placeholder);
    at += guess->size;
    literal_start = at;
  }
  if (binary_id) {
    const NumberFormat format = {
        binary_id->is_big_endian ? NumberFormat::Kind::kBigEndian : NumberFormat::Kind::kLittleEndian, binary_id->size};
    Template::add_placeholder(skeleton, text.substr(literal_start), Placeholder::number(format));
    literal_start = text.size();
  }
  Template::end(skeleton, text.substr(literal_start));
  return true;
}

}  // namespace sardine
