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
  bool may_block;  // Not inside a transaction.
  std::optional<Need> need;

  int64_t now_ms() const { return engine.now().unix_ms(); }

  // In place of a reply: the command runs again from its start once one of the keys holds a value of the type. If it
  // may not block, or the time runs out, the reply is a null array.
  void block(Words keys, Type type, int64_t timeout_ms) {
    if (may_block) {
      need = {keys, type, timeout_ms};
    } else {
      reply.null_array();
    }
  }
};

}  // namespace sardine
