#pragma once

#include "engine/acl/denial_log.h"
#include "engine/acl/users.h"
#include "engine/notify/notifier.h"
#include "engine/pause.h"
#include "engine/session_registry.h"
#include "engine/stats/client_stats.h"
#include "keyspace/keyspace.h"

namespace sardine {

// Holds what the server knows about its clients as a whole: who is connected, which users there are, and who listens
// for what.
class Clients {
 public:
  // Throws std::runtime_error if the users in the settings are wrong.
  Clients(Keyspace& keyspace, const CommandTable& commands);
  Clients(const Clients&) = delete;
  Clients& operator=(const Clients&) = delete;

  // Gives the session its id and the default user. The session must stay where it is until it is removed.
  void add(Session& session);
  void remove(Session& session);
  // Closes the session's connection. If its own request is running, it gets the reply first.
  void disconnect(Session& session) const;
  // Puts the session back to the default user, and ends its transaction, subscriptions, tracking and monitoring.
  void reset(Session& session);
  // Stops the session from watching any key.
  void unwatch(Session& session);

  // Returns whether the default user is on and needs no password.
  bool is_open_to_all() const { return users.default_user().is_open_to_all(); }
  bool needs_auth(const Session& session) const { return !session.authenticated && !is_open_to_all(); }

  // Counts the denial for INFO, and adds it to ACL LOG.
  void log_denial(const Session& session, const acl::Denial& denial, Bytes username, bool in_transaction);
  // Logs a denial of the session's own request, and returns the error to reply with.
  std::string deny(const Session& session, const acl::Denial& denial);

  SessionRegistry sessions;
  ClientStats stats;
  Pause pause;
  Notifier notifier;
  acl::Users users;
  acl::DenialLog denial_log;

 private:
  Keyspace& keyspace_;
  uint64_t last_session_id_ = 0;
};

}  // namespace sardine
