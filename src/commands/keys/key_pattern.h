#pragma once

#include "engine/call.h"

namespace sardine {

// Maps an element to another value, for the BY and GET options of SORT. "a*b" means the string at the key that has the
// element in place of the first star. "a*b->f" means field f of the hash at that key. "#" means the element itself.
class KeyPattern {
 public:
  // The pattern's bytes must outlive this object.
  explicit KeyPattern(Bytes pattern);

  // Returns whether the pattern has a star, and so refers to other keys.
  bool names_keys() const { return star_ != Bytes::npos; }

  // Returns whether every key that the pattern names has a hash tag of this slot.
  bool stays_in(Slot slot) const {
    const size_t open = key_.find('{');
    const size_t close = key_.find('}', open);
    return close < star_ && close > open + 1 && slot_of(key_) == slot;
  }

  // Returns the value for the element, or nullopt if it is absent or of another type. The result is either `element`
  // itself or a view of `scratch`.
  std::optional<Bytes> look_up(Call& c, Bytes element, Buffer& scratch) const;

 private:
  Bytes key_;  // This is the pattern without its "->field".
  Bytes field_;
  size_t star_;  // This is the position of the first star, or npos.
};

}  // namespace sardine
