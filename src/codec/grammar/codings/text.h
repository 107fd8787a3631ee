#pragma once

#include "codec/grammar/field.h"

namespace sardine::grammar {

// Holds the free text of one field, which is what its other codings leave.
struct FreeText {
  // Represents a value that has one of the field's repeats inside it.
  struct Framed {
    size_t repeat;
    Bytes before;
    Bytes after;
  };

  // All the text is padded.
  std::vector<Bytes> plain;
  std::vector<Repeat> repeats;
  std::vector<Framed> framed;
};

// A repeat inside free text must be at least this long.
inline constexpr size_t kMinInnerRepeatBytes = 3;

// Trains one vocabulary of tokens on the free text of all the fields, and returns a coding for each field. Fields share
// a code for the tokens unless one of their own pays. Returns nothing if there is too little text to pay for any code.
// Each text represents `scale` similar texts of the whole data.
std::vector<Field::WeightedCoding> train_text(std::span<const FreeText> fields, double scale);

}  // namespace sardine::grammar
