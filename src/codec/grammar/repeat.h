#pragma once

#include <array>

#include "codec/grammar/padded.h"
#include "codec/model.h"

namespace sardine::grammar {

// Says how text is respelled when it is repeated. The examples are for "Blue Whale".
enum class Spelling : uint8_t {
  kSame,
  kLower,     // blue whale
  kUpper,     // BLUE WHALE
  kSlug,      // blue-whale
  kSnake,     // blue_whale
  kDotted,    // blue.whale
  kSquashed,  // bluewhale
  kSpaced,    // This turns hyphens into spaces.
};
inline constexpr size_t kSpellings = 8;

// Writes the text in this spelling, which is never longer, and returns the end.
char* respell(Bytes text, Spelling spelling, char* to);

// Holds the texts outside a value that it may repeat. Either may be empty.
struct Outside {
  Bytes key;
  Bytes sibling{};  // This is the value of another field of the same row.
};

// Describes text that is a copy of a part of something outside the value, or of a part of an earlier field.
struct Repeat {
  // Sources are numbered. The first two are Outside, and each of the others is the latest text of some field.
  static constexpr uint8_t kKey = 0;
  static constexpr uint8_t kSibling = 1;
  static constexpr size_t kMaxSources = 16;
  // A longer source counts as empty, which keeps the work for each field bounded.
  static constexpr size_t kMaxSourceBytes = Example::kMaxKeyBytes;
  static constexpr int16_t kNoByte = -1;

  // Returns the part of the source that is repeated, before it is respelled. It is empty if there is no such part.
  Bytes part_of(Bytes text) const {
    if (text.size() > kMaxSourceBytes || text.size() < skipped) return {};
    text.remove_prefix(skipped);
    if (after_last != kNoByte) text.remove_prefix(text.rfind(static_cast<char>(after_last)) + 1);
    return until == kNoByte ? text : text.substr(0, text.find(static_cast<char>(until)));
  }

  // Holds a respelled part.
  using Space = std::array<char, kMaxSourceBytes>;
  // Returns the text that this stands for, given its source. The result lies in the source or in `space`.
  Bytes text_from(Bytes text, Space& space) const {
    const Bytes part = part_of(text);
    return spelling == Spelling::kSame ? part : Bytes(space.data(), respell(part, spelling, space.data()));
  }

  auto operator<=>(const Repeat&) const = default;

  uint8_t source = kKey;
  Spelling spelling = Spelling::kSame;
  // The part starts after `skipped` bytes, or after the last occurrence of the byte `after_last`. It ends before the
  // byte `until`, or with the source.
  uint16_t skipped = 0;
  int16_t after_last = kNoByte;
  int16_t until = kNoByte;
};

}  // namespace sardine::grammar
