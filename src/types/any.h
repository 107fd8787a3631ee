#pragma once

#include "types/string.h"

namespace sardine {

// What TYPE replies.
Bytes type_name(Type type);

// A value of whatever type: what can be done to any of them. Value lists the operations.
class Any : public Value {
 public:
  using Value::Value;
  static bool accepts(Type /*type*/) { return true; }

  // Becomes a string, whatever it was. `text` must not be a view of this value.
  void assign(Bytes text);

  // Frees this value and takes over another, which may be absent.
  void replace(Bytes cell) {
    discard();
    cell_.assign(cell);
  }

  // Gives up the value without freeing it.
  Cell take() {
    const Cell taken = cell_;
    cell_.clear();
    return taken;
  }

  void discard();
  Cell duplicate() const;
  bool recode();  // Leaves an object alone: recode_part() is for those.
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const;
  // The text that clients see, with 8 bytes for a score and 16 for an id. A large collection's is estimated from a
  // part.
  size_t logical_bytes() const;

 private:
  template <class Action>
  auto as_own_type(Action action) const;
};

}  // namespace sardine
