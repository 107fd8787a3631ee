#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/command.h"
#include "engine/transaction.h"
#include "keyspace/effects.h"
#include "keyspace/waiters.h"
#include "net/link_report.h"
#include "resp/writer.h"

namespace sardine {

namespace acl {
class User;
}

// Lets the engine control the connection that carries a session's bytes.
class Link {
 public:
  virtual ~Link() = default;

  // Closes the connection without sending what is pending. The session ends later, never inside this call.
  virtual void close() = 0;
  virtual bool has_hung_up() const { return false; }

  // Reports that the session is no longer blocked, or has a push. The link then sends its replies and runs its next
  // requests, but never inside this call.
  virtual void wake() = 0;

  virtual LinkReport report() = 0;
};

// Supplies the bytes that a replica's connection sends. The connection calls fill() whenever it has sent all that it
// had.
class Feed {
 public:
  virtual ~Feed() = default;

  virtual void fill(Buffer& out) = 0;
};

struct WatchedKey {
  size_t database;
  std::string key;
};

// These are the modes of CLIENT REPLY. The running command's own reply counts as one of those skipped.
enum class Replies : uint8_t { kOn, kOff, kSkipOne, kSkipTwo };

// These are the classes of client in client-output-buffer-limit and CLIENT LIST TYPE.
enum class ClientKind : uint8_t { kNormal, kSubscriber, kReplica, kPrimary };

// Holds one client's state.
struct Session : Waiter {
  // Returns the command's flags. For EXEC, it adds the flags of the queued commands that matter to admission.
  CommandFlags flags_of(const Command& command) const {
    constexpr CommandFlags kInherited = kWrite | kDenyOom | kUsesReserve | kMayWrite | kRunsLong;
    return command.flags | (transaction && command.has(kRunsTransaction) ? transaction->flags_of_any & kInherited : 0);
  }

  // Returns the calling client's session if this is a script's, and otherwise this session.
  const Session& client() const { return caller != nullptr ? *caller : *this; }
  bool replays_log() const { return replays && kind != ClientKind::kPrimary; }
  LinkReport link_report() const { return link != nullptr ? link->report() : LinkReport(); }

  // Returns the writer for a push, which is a message that is not the reply to a request. The caller must write one
  // whole message.
  resp::Writer& begin_push() {
    if (replying) {
      later_pushes.use_resp3(reply.resp3());
      return later_pushes;
    }
    if (link != nullptr) link->wake();
    reply.set_capped(false);
    return reply;
  }

  // Moves the pushes that waited for a command to finish into the reply.
  void release_pushes() {
    if (later_pushes.buffer().empty()) return;
    reply.buffer().append(later_pushes.buffer().view());
    later_pushes.buffer().release();
  }

  // Takes back the reply that starts at `mark`, if CLIENT REPLY has turned it off.
  void drop_reply_if_unwanted(size_t mark) {
    if (replies == Replies::kOn) return;
    reply.rewind(mark);
    if (replies == Replies::kSkipOne) replies = Replies::kOn;
    if (replies == Replies::kSkipTwo) replies = Replies::kSkipOne;
  }

  Link* link = nullptr;  // It is null in a session of the server's own, such as a script's.
  uint64_t id = 0;
  ClientKind kind = ClientKind::kNormal;
  // The session runs effects, from the log or a primary. Its commands are never refused, no key expires while they run,
  // and an error sets `closing`.
  bool replays = false;
  // In a script's session, this is the client that the script runs for. Otherwise it is null.
  Session* caller = nullptr;
  Audience audience = kToAll;  // This says whether its effects go to the log, the replicas or both.
  Feed* feed = nullptr;        // It is null unless the client is a replica that is being sent data.
  resp::Writer reply;
  // While this is true, a reply may be half written, so pushes wait in `later_pushes` until the command ends.
  bool replying = false;
  resp::Writer later_pushes;
  // These are the start and end offsets in `reply` of the replies to writes that are not yet in the log.
  std::vector<std::pair<size_t, size_t>> unlogged_replies;
  std::shared_ptr<const acl::User> user;  // Engine::attach() sets it.
  bool authenticated = false;
  bool monitors = false;  // The client has run MONITOR.
  // No more requests are run, and the connection closes once the replies are sent.
  bool closing = false;
  // The client can no longer be reached. The requests that it sent are still run, up to the first that may block.
  bool abandoned = false;
  // The session's next request is waiting for a pause to end, for the disk, for memory, or for a turn outside the event
  // loop. The link clears this to try again.
  bool held = false;
  // This writes the reply of a blocked command that is ended without an error. If it is empty, the reply is a null
  // array.
  std::function<void(resp::Writer&)> timeout_reply;
  Replies replies = Replies::kOn;
  bool no_touch = false;
  bool no_evict = false;
  // CLIENT CAPA REDIRECT sets the first of these, and READONLY the second.
  bool follows_redirects = false;
  bool reads_from_replica = false;
  bool is_asking = false;  // ASKING applies to the next command, or to the next transaction.
  bool uses_tls = false;
  const Command* last_command = nullptr;
  int64_t created_ms = 0;
  int64_t active_ms = 0;  // The last time that bytes were sent or received.

  std::unique_ptr<Transaction> transaction;
  std::vector<WatchedKey> watched;
  bool watched_key_changed = false;

  std::string name;
  std::string library_name;
  std::string library_version;
};

}  // namespace sardine
