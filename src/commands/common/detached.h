#pragma once

#include "engine/allowance.h"

namespace sardine {

// Owns a value that is being built and does not belong to a key yet. The destructor frees the value unless take() or
// store() has handed it over.
template <class T>
class Detached {
 public:
  // `key` is where the value will be stored. For a set, it may be any key whose value it resembles. Its bytes must
  // outlive this object.
  Detached(Call& c, Bytes key) : c_(c), key_(key), value_(c.keyspace.storage, {}, key), allowance_(c) {}
  Detached(const Detached&) = delete;
  Detached& operator=(const Detached&) = delete;
  ~Detached() { value_.discard(); }

  T* operator->() { return &value_; }
  T& operator*() { return value_; }

  Bytes key() const { return key_; }

  // Makes the value, which must be empty, a deep copy of another.
  void start_as_copy_of(const T& other) {
    if (!other) return;
    if (!allowance_.is_ample()) allowance_.expect(other.memory_bytes(Sizing::kExact));
    value_ = T(c_.keyspace.storage, other.duplicate().view(), key_);
  }

  // Returns the command's memory allowance. Check it after each addition, so that the value is charged as it grows.
  Allowance& allowance() { return allowance_; }

  // Returns the value's cell, which the caller now owns, and leaves this object empty.
  Cell take() {
    const Cell taken(value_.cell());
    value_ = T(c_.keyspace.storage, {}, key_);
    return taken;
  }

  // Replaces whatever the key holds with the value, clears the key's deadline, and replies with the value's size. An
  // empty value deletes the key.
  void store(const Event& event) {
    c_.reply.count(value_.size());
    auto stored = c_.db.edit<Any>(key_);
    if (!stored && !value_) return;
    stored->replace(take().view());
    stored.set_deadline(kNoDeadline);
    stored.changed(stored ? event : event::kDel);
  }

 private:
  Call& c_;
  Bytes key_;
  T value_;
  Allowance allowance_;
};

}  // namespace sardine
