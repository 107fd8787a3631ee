// This file is part of stored format version 1, which is frozen: no byte that it writes may change. It is deliberately
// separate from the server's template code in src/codec, which is free to change.
//
// A template is literal text with typed placeholders, such as `media:{decimal}:owner`. A template without placeholders
// is an enum value, which matches just one text. A template is kept as a byte string, called its skeleton, which also
// serves to look it up:
//
//   ( literal size, literal, placeholder kind, placeholder width )*  literal size, literal
#pragma once

#include "pack/format_v1/placeholder.h"

namespace sardine::pack {

// Packs and prints the text that matches one skeleton. The skeleton is not copied, so it must outlive the Template.
class Template {
 public:
  static constexpr size_t kMaxText = 255;

  explicit Template(Bytes skeleton) : skeleton_(skeleton) {}

  // Appends the packed values of the text's placeholders, which are called its fields. If the text does not match, it
  // returns false and leaves `out` as it was.
  bool pack(Bytes text, Buffer& out) const;

  // Appends the text that pack() was given.
  void print(Bytes fields, Buffer& out) const;

  // Returns whether print() would stay within `fields` and within the space that it reserves for the text. Call it
  // first if the fields may be damaged.
  bool can_print(Bytes fields) const;

  // Returns whether a stored skeleton is one that this format can have written. Throws Error if it is cut short.
  bool is_valid() const;

  // These build a skeleton piece by piece. The last call must be to end().
  static void add_placeholder(Buffer& skeleton, Bytes literal_before, Placeholder placeholder);
  static void end(Buffer& skeleton, Bytes literal);

 private:
  Bytes skeleton_;
};

}  // namespace sardine::pack
