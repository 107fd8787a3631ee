#pragma once

#include "base/words.h"
#include "types/prefetched_members.h"
#include "types/string/string.h"

namespace sardine {

// Returns the name that the TYPE command gives for this type.
Bytes type_name(Type type);

// This is a handle on a value of any type, with the operations that all types share. The comment on Value describes
// them.
class Any : public Value {
 public:
  using Value::Value;
  static bool accepts(Type /*type*/) { return true; }

  // Replaces the value, whatever its type, with a string. `text` must not be a view of this value.
  void assign(Bytes text);
  // Does the same with String::assign_raw().
  void assign_raw(Bytes text);

  // Frees this value and takes ownership of the one in `cell`, which may be absent.
  void replace(Bytes cell) {
    discard();
    cell_.assign(cell);
  }

  // Returns the cell and leaves this value absent, without freeing anything. The caller then owns the value.
  Cell take() {
    const Cell taken = cell_;
    cell_.clear();
    return taken;
  }

  // Starts loading what a search for these fields or members will read, if the value is a large collection.
  void prefetch_members(Words members) const;

  void discard();
  Cell duplicate() const;
  // Does nothing to an object, and returns false for it. Objects are recoded with recode_part().
  bool recode();
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const;
  // Returns the size of the text that clients see, counting 8 bytes for a score and 16 for a stream id. For a large
  // collection the result is estimated from some of the elements.
  size_t logical_bytes() const;
  // Appends a description for users of how the value is coded. For a large value, it describes one element.
  void outline(Buffer& out) const;
  // Makes a value that was stored under `old_key`, or copied from there, fit this handle's key.
  void leave_key(Bytes old_key);

 private:
  // Calls `action` with a handle of the value's own type, such as a Hash, and returns its result.
  template <class Action>
  auto as_own_type(Action action) const;
};

}  // namespace sardine
