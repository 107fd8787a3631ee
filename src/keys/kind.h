#pragma once

#include <algorithm>

#include "base/lanes.h"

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

// Tells quickly that a short key has the same kind as another, because the two differ only in their digits.
class KeyLikeness {
 public:
  KeyLikeness() = default;
  explicit KeyLikeness(Bytes key)
      : size_(key.size()), front_(without_digits(key, 0)), back_(without_digits(key, back_of(key))) {}

  bool is_like(Bytes key) const {
    if (key.size() != size_ || size_ > 2 * kWindow) return false;
    return lanes::to_bits((without_digits(key, 0) != front_) | (without_digits(key, back_of(key)) != back_)) == 0;
  }

 private:
  static constexpr size_t kWindow = sizeof(lanes::Bytes16);

  static size_t back_of(Bytes key) { return std::max(key.size(), kWindow) - kWindow; }
  // Returns a window of the key in which every digit is a zero.
  static lanes::Bytes16 without_digits(Bytes key, size_t offset) {
    const lanes::Bytes16 window = lanes::load_padded(key, offset);
    return window & ~(std::bit_cast<lanes::Bytes16>(window - '0' < 10) & 0x0F);
  }

  size_t size_ = SIZE_MAX;
  lanes::Bytes16 front_{};
  lanes::Bytes16 back_{};
};

}  // namespace sardine
