#pragma once

#include "base/error.h"
#include "engine/edit.h"
#include "engine/engine.h"

namespace sardine {

// What a command's handler is given.
//
// A handler parses everything before its first write, and refuses by throwing CommandError, which also takes back any
// reply that it had begun.
struct Call {
  Engine& engine;
  Session& session;
  const Command& command;
  Args args;
  Database& db;
  resp::Writer& reply;

  int64_t now_ms() const { return engine.now().unix_ms(); }
};

}  // namespace sardine
