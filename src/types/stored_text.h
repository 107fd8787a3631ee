#pragma once

#include "base/function_ref.h"
#include "base/numbers.h"
#include "types/string/string.h"

namespace sardine {

// Presents an element of a collection to a callback. The text is decoded only on request, and long text can be read in
// parts. Neither this object nor its text may be used after the callback returns.
class StoredText {
 public:
  // `cell` is the String cell that holds the text, or is empty if there is none. `name` is that of the field, if
  // the text may repeat it.
  explicit StoredText(FunctionRef<Bytes()> decode, Storage* storage = nullptr, Bytes cell = {}, Bytes name = {})
      : decode_(decode), storage_(storage), cell_(cell), name_(name) {}

  // Decodes and returns the whole text.
  Bytes operator()() const { return decode_(); }

  // Returns whether the text is stored outside its collection's bytes, and so may be of any length.
  bool is_stored_separately() const { return !cell_.empty() && lead::of(cell_) >= lead::kBlock; }
  // Returns a handle for reading the text in parts. is_stored_separately() must be true.
  String as_string() const { return {*storage_, cell_, {}, name_}; }

  // Appends a description for users of how the text is coded.
  void outline(Buffer& out) const {
    if (!cell_.empty()) return as_string().outline(out);
    out.append(parse_integer(decode_()) ? "<integer>" : "<raw>");
  }

 private:
  FunctionRef<Bytes()> decode_;
  Storage* storage_;
  Bytes cell_;
  Bytes name_;
};

using StoredTextVisitor = FunctionRef<void(const StoredText&)>;

}  // namespace sardine
