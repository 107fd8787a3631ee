#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/command.h"
#include "resp/writer.h"

namespace sardine {

// The engine's handle on whatever carries a session's bytes.
class Link {
 public:
  virtual ~Link() = default;

  // Closes the connection without sending what is pending. The session ends later, never inside this call.
  virtual void close() = 0;
};

struct QueuedCommand {
  const Command* command;
  std::vector<std::string> words;
};

struct Transaction {
  std::vector<QueuedCommand> commands;
  size_t queued_bytes = 0;
  bool refused_a_command = false;
};

struct WatchedKey {
  size_t database;
  std::string key;
};

// One client's state.
struct Session {
  Link* link = nullptr;
  uint64_t id = 0;
  resp::Writer reply;
  size_t database = 0;
  bool authenticated = false;
  // No more requests are run, and the connection closes once the replies are sent.
  bool closing = false;
  const Command* last_command = nullptr;

  std::optional<Transaction> transaction;
  std::vector<WatchedKey> watched;
  bool watched_key_changed = false;
};

}  // namespace sardine
