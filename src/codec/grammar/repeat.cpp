#include "codec/grammar/repeat.h"

#include "base/ascii.h"

namespace sardine::grammar {
namespace {

constexpr char respelled(char c, Spelling spelling) {
  switch (spelling) {
    case Spelling::kSame: return c;
    case Spelling::kUpper: return to_upper(c);
    case Spelling::kSlug: return c == ' ' ? '-' : to_lower(c);
    case Spelling::kSnake: return c == ' ' ? '_' : to_lower(c);
    case Spelling::kDotted: return c == ' ' ? '.' : to_lower(c);
    case Spelling::kSpaced: return c == '-' ? ' ' : c;
    case Spelling::kSquashed: return is_alphanumeric(c) || static_cast<uint8_t>(c) >= 0x80 ? to_lower(c) : '\0';
    case Spelling::kLower: break;
  }
  return to_lower(c);
}

constexpr auto kTables = [] {
  std::array<std::array<char, 256>, kSpellings> tables{};
  for (size_t spelling = 0; spelling < kSpellings; ++spelling) {
    for (size_t byte = 0; byte < 256; ++byte) {
      tables[spelling][byte] = respelled(static_cast<char>(byte), static_cast<Spelling>(spelling));
    }
  }
  return tables;
}();

}  // namespace

char* respell(Bytes text, Spelling spelling, char* to) {
  if (spelling == Spelling::kSame) return copy_bytes(to, text);
  const auto& table = kTables[static_cast<size_t>(spelling)];
  // A character that is respelled as a zero byte is left out.
  for (const char c : text) {
    const char spelled = table[static_cast<uint8_t>(c)];
    *to = spelled;
    to += spelled != '\0' ? 1 : 0;
  }
  return to;
}

}  // namespace sardine::grammar
