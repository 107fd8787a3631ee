#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/command.h"
#include "engine/effects.h"
#include "engine/transaction.h"
#include "resp/writer.h"

namespace sardine {

namespace acl {
class User;
}

// What CLIENT LIST says about a connection.
struct LinkReport {
  std::string address;
  std::string local_address;
  int descriptor = -1;
  bool unix_socket = false;
  bool from_this_machine = false;
  size_t unrun_bytes = 0;
  size_t unsent_bytes = 0;
  size_t memory_bytes = 0;
};

// The engine's handle on whatever carries a session's bytes.
class Link {
 public:
  virtual ~Link() = default;

  // Closes the connection without sending what is pending. The session ends later, never inside this call.
  virtual void close() = 0;
  virtual bool has_hung_up() const { return false; }

  // The session is no longer blocked, or has a push. Its replies are to be sent and its next requests run, but never
  // inside this call.
  virtual void wake() = 0;

  virtual LinkReport report() = 0;
};

// Gives a replica's connection what to send next, whenever it has sent the rest.
class Feed {
 public:
  virtual ~Feed() = default;

  virtual void fill(Buffer& out) = 0;
};

struct WatchedKey {
  size_t database;
  std::string key;
};

// CLIENT REPLY. The running command's own reply counts as one of those skipped.
enum class Replies : uint8_t { kOn, kOff, kSkipOne, kSkipTwo };

// The classes of client-output-buffer-limit and CLIENT LIST TYPE.
enum class ClientKind : uint8_t { kNormal, kSubscriber, kReplica, kPrimary };

// One client's state.
struct Session {
  // The flags of a command, and for EXEC those of the commands that it will run.
  uint32_t flags_of(const Command& command) const {
    constexpr uint32_t kInherited = kWrite | kDenyOom | kUsesReserve | kMayWrite | kRunsLong;
    return command.flags | (transaction && command.name == "exec" ? transaction->flags_of_any & kInherited : 0);
  }

  const Session& client() const { return caller != nullptr ? *caller : *this; }
  bool replays_log() const { return replays && kind != ClientKind::kPrimary; }
  LinkReport link_report() const { return link != nullptr ? link->report() : LinkReport(); }

  // Where to write one whole message that is not the reply to a request.
  resp::Writer& begin_push() {
    if (replying) {
      later_pushes.use_resp3(reply.resp3());
      return later_pushes;
    }
    if (link != nullptr) link->wake();
    reply.set_capped(false);
    return reply;
  }

  Link* link = nullptr;  // None in a session of the server's own, such as a script's.
  uint64_t id = 0;
  ClientKind kind = ClientKind::kNormal;
  // It runs effects, from the log or a primary. Nothing is refused to it, nothing expires under it, and an
  // error sets `closing`.
  bool replays = false;
  // In a script's session: the client that the script runs for.
  Session* caller = nullptr;
  Audience audience = kToAll;
  Feed* feed = nullptr;
  resp::Writer reply;
  // A reply may be half written, so pushes wait in `later_pushes` for the end of the command.
  bool replying = false;
  resp::Writer later_pushes;
  // Where in `reply` the answers to writes lie that the log does not have yet.
  std::vector<std::pair<size_t, size_t>> unlogged_replies;
  size_t database = 0;
  std::shared_ptr<const acl::User> user;  // Given by Engine::attach().
  bool authenticated = false;
  bool monitors = false;
  // No more requests are run, and the connection closes once the replies are sent.
  bool closing = false;
  // Its client can no longer be reached. What it sent is still run, up to the first command that may block.
  bool abandoned = false;
  // Its next request waits: for a pause to end, for the disk, for memory, or for a turn outside the event loop.
  // The link clears this to try again.
  bool held = false;
  // Its last command waits for a key, and its next requests wait for that command.
  bool blocked = false;
  // What a blocked command replies when it is ended, if not a null array.
  std::function<void(resp::Writer&)> reply_to_wait;
  Replies replies = Replies::kOn;
  bool no_touch = false;
  bool no_evict = false;
  // CLIENT CAPA REDIRECT, and READONLY after it.
  bool follows_redirects = false;
  bool reads_from_replica = false;
  const Command* last_command = nullptr;
  int64_t created_ms = 0;
  int64_t active_ms = 0;  // When bytes last moved, either way.

  std::unique_ptr<Transaction> transaction;
  std::vector<WatchedKey> watched;
  bool watched_key_changed = false;

  std::string name;
  std::string library_name;
  std::string library_version;
};

}  // namespace sardine
