#pragma once

#include "engine/allowance.h"

namespace sardine {

// A value that is being built under no key. It is freed unless it is stored.
template <class T>
class Detached {
 public:
  // `key` is where it will be stored, or a key whose value it resembles.
  Detached(Call& c, Bytes key) : c_(c), key_(key), value_(c.engine.storage(), {}, key), allowance_(c) {}
  Detached(const Detached&) = delete;
  Detached& operator=(const Detached&) = delete;
  ~Detached() { value_.discard(); }

  T* operator->() { return &value_; }
  T& operator*() { return value_; }

  // Call after each addition, so that the result is charged as it grows.
  Allowance& allowance() { return allowance_; }

  // Gives up the value without freeing it.
  Cell take() {
    const Cell taken(value_.cell());
    value_ = T(c_.engine.storage(), {}, key_);
    return taken;
  }

  // Puts it in place of whatever the key holds, with no deadline, and replies with its size. The event is the
  // command's name unless one is given.
  void store(Bytes event = {}) {
    c_.reply.count(value_.size());
    auto stored = c_.db.edit<Any>(key_);
    if (!stored && !value_) return;
    stored->replace(take().view());
    stored.set_deadline(kNoDeadline);
    if (event.empty()) event = c_.command.name;
    stored.changed(stored ? event : "del");
  }

 private:
  Call& c_;
  Bytes key_;
  T value_;
  Allowance allowance_;
};

}  // namespace sardine
