#pragma once

#include "base/bytes.h"

namespace sardine {

// Holds the words in a key that say what it names. Keys of one kind usually have similar values, so each kind
// gets its own models. The kind is only a guess: a wrong one costs space, and never changes what is read back.
//
// The words point into the key. Any of them may be empty.
struct KeyKind {
  Bytes family;     // The first word: `user` in `user:7:bio`.
  Bytes qualifier;  // A second word before the id: `page` in `app:page:7`.
  Bytes suffix;     // A last word after the id: `bio` in `user:7:bio`.
};

KeyKind kind_of(Bytes key);

}  // namespace sardine
