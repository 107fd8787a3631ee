#pragma once

#include "base/function_ref.h"
#include "types/string.h"

namespace sardine {

// An element of a collection, as a visitor is shown it. It is decoded only if asked for, and a long one can be read in
// parts. Neither it nor its text outlives the visit.
class StoredText {
 public:
  // `cell` is the String's cell that holds the text, if there is one.
  explicit StoredText(FunctionRef<Bytes()> decode, Storage* storage = nullptr, Bytes cell = {})
      : decode_(decode), storage_(storage), cell_(cell) {}

  Bytes operator()() const { return decode_(); }

  // Whether the text lies outside its collection, and so may be of any length.
  bool lies_apart() const { return !cell_.empty() && lead::of(cell_) >= lead::kBlock; }
  // It must lie apart.
  String as_string() const { return {*storage_, cell_, {}}; }

 private:
  FunctionRef<Bytes()> decode_;
  Storage* storage_;
  Bytes cell_;
};

using StoredTextVisitor = FunctionRef<void(const StoredText&)>;

}  // namespace sardine
