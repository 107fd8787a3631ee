#pragma once

#include "keyspace/event.h"

namespace sardine {

// The databases tell a listener what happens to their keys. It is called in the middle of a command, so it must not use
// the databases itself.
class KeyListener {
 public:
  virtual ~KeyListener() = default;

  virtual void on_event(size_t database, const Event& event, Bytes key) = 0;
  // This is called in place of events when any key may have changed, as after FLUSHDB or SWAPDB.
  virtual void on_flush() = 0;
};

}  // namespace sardine
