#pragma once

#include "base/error.h"
#include "engine/edit.h"
#include "engine/engine.h"

namespace sardine {

// Thrown by a handler that has changed nothing, and would take this much memory in all. The engine evicts and runs it
// again, or replies OOM.
struct NeedsRoom {
  size_t bytes;
};

// What a command's handler is given.
//
// A handler parses everything before its first write, and refuses by throwing CommandError, which also takes back any
// reply that it had begun.
struct Call {
  Engine& engine;
  Session& session;
  const Command& command;
  Words request;
  Args args;  // What follows the names of the command and subcommand.
  Database& db;
  resp::Writer& reply;
  bool may_block;       // Not inside a transaction.
  bool may_be_refused;  // For memory. It is not part of a transaction, a script or a replay.
  std::optional<Need> need;
  bool named_its_effect = false;

  int64_t now_ms() const { return engine.now().unix_ms(); }
  // What has been written once must not be refused because the limit is lower now.
  int64_t max_string_bytes() const {
    return session.replays ? std::max(int64_t{1} << 36, engine.settings().proto_max_bulk_len)
                           : engine.settings().proto_max_bulk_len;
  }
  // Whether a key or field that is given this deadline should be deleted instead.
  bool has_come(int64_t unix_ms) const { return unix_ms <= engine.now().expiry_ms(); }

  // For a kUsesReserve command, before a change that adds about this much.
  void draw_on_reserve(size_t bytes) const {
    if (bytes > 0 && may_be_refused && !engine.memory().has_reserve(bytes)) throw NeedsRoom{bytes};
  }

  // A write that changes something goes to the log and the replicas as it was given. One that would not do the same
  // again, because it depends on the time or on chance or can block, names its effect instead: `head`, then `tail`.
  void effect(std::initializer_list<Bytes> head, Words tail = {}) {
    named_its_effect = true;
    engine.effects().record(db.index(), head, tail, session.audience);
  }
  // For skipping the work of putting an effect together.
  bool wants_effects() const { return engine.effects().are_wanted(); }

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
