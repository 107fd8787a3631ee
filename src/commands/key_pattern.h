#pragma once

#include "engine/call.h"

namespace sardine {

// How SORT gets from an element to another value. "a*b" is the string at the key with the element in place of the
// first star, "a*b->f" a field of the hash there, and "#" the element itself.
class KeyPattern {
 public:
  explicit KeyPattern(Bytes pattern);

  bool names_keys() const { return star_ != Bytes::npos; }

  // Nothing if the value is absent or of another type. The result is `element`, or lies in `scratch`.
  std::optional<Bytes> look_up(Call& c, Bytes element, Buffer& scratch) const;

 private:
  Bytes key_;
  Bytes field_;
  size_t star_;
};

}  // namespace sardine
