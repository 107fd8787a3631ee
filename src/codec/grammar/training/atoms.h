#pragma once

#include <span>

#include "base/bytes.h"

namespace sardine::grammar {

// An atom is a stretch of text that a grammar should not cut, such as a word, a number, a date or an id. Each byte of
// text gets a mark, which says what sort of atom starts there.
enum class Mark : uint8_t {
  kJoined,  // The atom before goes on.
  kWord,
  kNumber,
  kLongNumber,  // This is likely to be a time or an id, and to change later even if it is the same in a whole sample.
  kByte,        // A lone byte, such as punctuation.
};

// Writes a mark for each byte of the text.
void mark_atoms(Bytes text, std::span<Mark> marks);

}  // namespace sardine::grammar
