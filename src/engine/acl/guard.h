// Checks requests against the permissions of a session's user. A script's session has the permissions of its caller.
#pragma once

#include "engine/acl/user.h"
#include "engine/session.h"

namespace sardine::acl {

// Returns the user whose permissions limit the session, or null if the session may do everything.
inline const User* limiting_user(const Session& session) {
  const Session& client = session.client();
  return client.replays || !client.user || client.user->may_do_everything() ? nullptr : client.user.get();
}

// Returns why the session may not run the request, or nothing if it may. The request must be of the right arity.
// Nothing is counted or logged.
inline std::optional<Denial> find_denial(const Session& session, const Command& command, Words request) {
  const User* user = limiting_user(session);
  return user != nullptr ? user->check(command, request, session.database) : std::nullopt;
}

// Returns whether the session may run the request and also read any key. It is for a request that reads keys which it
// does not name.
inline bool may_read_every_key(const Session& session, const Command& command, Words request) {
  const User* user = limiting_user(session);
  return user == nullptr || user->may_read_every_key(command, request, session.database);
}

// Returns the message for a denial. It says which key or channel is forbidden only if `names_object` is true.
std::string explain(const Denial& denial, const User& user, bool names_object);

}  // namespace sardine::acl
