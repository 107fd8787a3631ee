// Holds sessions to their users' permissions. A script's session has those of its caller.
#pragma once

#include "engine/acl/user.h"
#include "engine/session.h"

namespace sardine {
class Engine;
}

namespace sardine::acl {

// The user whose permissions limit the session, or null if nothing does.
inline const User* limiting_user(const Session& session) {
  const Session& client = session.client();
  return client.replays || !client.user || client.user->may_do_everything() ? nullptr : client.user.get();
}

// The request must be of the right arity. Nothing is counted or logged.
inline std::optional<Denial> find_denial(const Session& session, const Command& command, Words request) {
  const User* user = limiting_user(session);
  return user != nullptr ? user->check(command, request, session.database) : std::nullopt;
}

// For a request that reads keys which it does not name.
inline bool may_read_every_key(const Session& session, const Command& command, Words request) {
  const User* user = limiting_user(session);
  return user == nullptr || user->may_read_every_key(command, request, session.database);
}

// Without `names_object`, it does not say which key or channel is forbidden.
std::string explain(const Denial& denial, const User& user, bool names_object);

// Counts the denial for INFO, and adds it to ACL LOG.
void report(Engine& engine, const Session& session, const Denial& denial, Bytes username, bool in_transaction);

// Reports the denial, and returns the error for it.
std::string refuse(Engine& engine, const Session& session, const Denial& denial);

}  // namespace sardine::acl
