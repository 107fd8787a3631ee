#pragma once

#include "base/error.h"
#include "engine/engine.h"
#include "keyspace/edit.h"

namespace sardine {

// A handler that has changed nothing throws this when it needs `bytes` of memory in all. The engine then evicts keys
// and runs the handler again, or replies OOM.
struct NeedsRoom {
  size_t bytes;
};

// Holds everything that a command's handler is given.
//
// A handler parses everything before its first write. It refuses with `return c.fail(...)`, or where it cannot return
// by throwing CommandError. Either takes back any reply that it had begun.
struct Call {
  Engine& engine;
  Keyspace& keyspace;
  Clients& clients;
  Services* services;  // It is null outside a server, as in the gateway.
  Session& session;
  const Command& command;
  Words request;
  Args args;  // The words after the names of the command and subcommand.
  Database& db;
  resp::Writer& reply;
  bool may_block;  // It is false inside a transaction.
  // This says whether the command may be refused for lack of memory. It is false in a transaction, a script or a
  // replay.
  bool may_be_refused;
  std::optional<BlockRequest> block_request;  // What the command waits for, if it has blocked.
  bool has_own_effect = false;                // The handler has called effect().

  void fail(Bytes message) { keyspace.refusal.record(message); }

  const Settings& settings() const { return keyspace.settings; }
  int64_t now_ms() const { return keyspace.now.unix_ms(); }
  // Returns the size of the longest string that the command may make. A replay of the log or of a primary's stream gets
  // more, because a string that was once written must not be refused after the limit has been lowered.
  int64_t max_string_bytes() const {
    return session.replays ? std::max(int64_t{1} << 36, settings().proto_max_bulk_len) : settings().proto_max_bulk_len;
  }
  // Returns whether this deadline has come, so that a key or field that is given it should be deleted instead.
  bool is_due(int64_t unix_ms) const { return unix_ms <= keyspace.now.expiry_ms(); }

  // Throws NeedsRoom if the memory reserve cannot take about this many more bytes. A kUsesReserve command calls it
  // before making its change.
  void draw_on_reserve(size_t bytes) const {
    if (bytes > 0 && may_be_refused && !keyspace.memory.has_reserve(bytes)) throw NeedsRoom{bytes};
  }

  // Records the command `head` followed by `tail` for the log and the replicas, in place of the request.
  //
  // A write that changes something is normally recorded as it was given. A handler calls this if its request would not
  // do the same again, because it depends on the time or on chance, or can block.
  void effect(std::initializer_list<Bytes> head, Words tail = {}) {
    if (keyspace.refusal.is_pending()) return;
    has_own_effect = true;
    keyspace.effects.record(db.index(), head, tail, session.audience);
  }
  // Returns whether effects are being recorded. If they are not, a handler can skip building one.
  bool wants_effects() const { return keyspace.effects.are_wanted(); }

  // Blocks the client instead of replying. The command runs again from its start once one of the keys holds a value of
  // the type. If the command may not block, or the time runs out, the reply is a null array.
  void block(Words keys, Type type, int64_t timeout_ms) {
    if (may_block) {
      block_request = {keys, type, timeout_ms};
    } else {
      reply.null_array();
    }
  }
};

}  // namespace sardine
