#pragma once

#include "engine/session.h"
#include "persist/file_system.h"

namespace sardine {

// A server or a tool that is fed from this one.
struct Replica {
  enum class State : uint8_t { kGreeting, kAwaitingTurn, kAwaitingSnapshot, kReceivingSnapshot, kOnline };

  // What it has said of itself with REPLCONF.
  std::string address;
  int64_t port = 0;
  bool knows_new_ids = false;
  bool wants_only_snapshot = false;
  // The dump version in which it reads field deadlines, or 0 if it has none.
  int field_deadline_version = 0;
  bool has_newer_streams = false;

  State state = State::kGreeting;
  bool used_psync = false;
  // To be sent before anything else.
  std::string preamble;
  std::shared_ptr<File> snapshot;
  uint64_t snapshot_offset = 0;
  // In the stream: what is to be sent next, what it has applied, and what it has synced to its log.
  uint64_t offset = 0;
  std::optional<uint64_t> acknowledged;
  std::optional<uint64_t> synced;
  int64_t heard_us = 0;
};

}  // namespace sardine
