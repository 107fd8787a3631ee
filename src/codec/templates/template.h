// A template is literal text with typed placeholders, such as `media:{decimal}:owner`. A template without placeholders
// matches just one text, such as `active`.
//
// A template is kept as a byte string, its skeleton, which also serves to look it up:
//
//   ( literal size, literal, Placeholder )*  literal size, literal
#pragma once

#include "codec/templates/placeholder.h"

namespace sardine {

// Packs and prints text according to a skeleton, which must outlive it.
class Template {
 public:
  static constexpr size_t kMaxText = 255;

  explicit Template(Bytes skeleton) : skeleton_(skeleton) {}

  // Appends the packed fields, which are the parts of the text that the placeholders match. If the text does not fit,
  // it returns false and leaves `out` as it was.
  bool pack(Bytes text, Buffer& out) const;

  // Appends the text that pack() was given.
  void print(Bytes fields, Buffer& out) const;

  // Appends the template's literal text, with `*` for each placeholder.
  void print_outline(Buffer& out) const;

  // Returns whether the template is a prefix followed by anything, so that a more specific one may fit the same text.
  bool is_open_ended() const;

  // These build a skeleton by appending its pieces in order. The last call must be end().
  static void add_placeholder(Buffer& skeleton, Bytes literal_before, Placeholder placeholder);
  static void end(Buffer& skeleton, Bytes literal);

 private:
  Bytes skeleton_;
};

}  // namespace sardine
