#pragma once

#include "engine/session.h"
#include "persist/file_system.h"

namespace sardine {

// Holds the state of a replica, or of a tool that acts as one, which this server feeds.
struct Replica {
  // A replica is in kHandshaking until it asks for data, and after it is dropped. For a full sync, which sends it a
  // snapshot, it waits in kAwaitingTurn until its snapshot starts, and in kAwaitingSnapshot until that is written.
  enum class State : uint8_t { kHandshaking, kAwaitingTurn, kAwaitingSnapshot, kReceivingSnapshot, kOnline };

  // These are what the replica has said of itself with REPLCONF.
  std::string address;
  int64_t port = 0;
  bool knows_new_ids = false;  // It has the capability psync2, so +CONTINUE may give it a new history id.
  bool wants_only_snapshot = false;
  // This is the dump version in which the replica reads field deadlines, or 0 if it does not support them.
  int field_deadline_version = 0;
  bool has_newer_streams = false;  // It supports the stream features of Redis 8.8.

  State state = State::kHandshaking;
  // This is false if it asked with SYNC, and so sends no acknowledgements.
  bool used_psync = false;
  // These bytes are sent before anything else.
  std::string preamble;
  std::shared_ptr<File> snapshot;
  // This is how many bytes of the snapshot have been sent.
  uint64_t snapshot_offset = 0;
  // These are offsets in the stream: of what is to be sent next, of what the replica has applied, and of what its log
  // has synced to disk.
  uint64_t offset = 0;
  std::optional<uint64_t> acknowledged;
  std::optional<uint64_t> synced;
  // This is when the replica last showed that it is alive.
  int64_t heard_us = 0;
};

}  // namespace sardine
