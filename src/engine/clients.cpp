#include "engine/clients.h"

#include "engine/acl/guard.h"
#include "engine/client_description.h"

namespace sardine {
namespace {

using acl::Denial;

// A refused client must not be able to fill memory through the log.
constexpr size_t kMaxLoggedBytes = 4096;

uint64_t& counter_of(ClientStats& stats, Denial::Reason reason) {
  switch (reason) {
    case Denial::Reason::kAuth: return stats.acl_access_denied_auth;
    case Denial::Reason::kDatabase:
    case Denial::Reason::kCommand: return stats.acl_access_denied_cmd;
    case Denial::Reason::kKey: return stats.acl_access_denied_key;
    default: return stats.acl_access_denied_channel;
  }
}

std::string clipped(Bytes text) { return std::string(text.substr(0, kMaxLoggedBytes)); }

}  // namespace

Clients::Clients(Keyspace& keyspace, const CommandTable& commands)
    : notifier(keyspace, sessions), users(keyspace.settings, commands), keyspace_(keyspace) {}

void Clients::add(Session& session) {
  session.id = ++last_session_id_;
  reset(session);
  session.created_ms = session.active_ms = keyspace_.now.recent_ms();
  sessions.by_id.emplace(session.id, &session);
}

void Clients::remove(Session& session) {
  reset(session);
  sessions.by_id.erase(session.id);
}

void Clients::disconnect(Session& session) const {
  session.closing = true;
  if (&session != sessions.running && session.link != nullptr) session.link->close();
}

void Clients::reset(Session& session) {
  session.transaction.reset();
  unwatch(session);
  notifier.forget(session);
  session.user = users.find(acl::kDefaultUser);
  session.authenticated = is_open_to_all();
}

void Clients::unwatch(Session& session) {
  for (const auto& [database, key] : session.watched) {
    keyspace_.databases[database].watches().remove(key, session.watched_key_changed);
  }
  session.watched.clear();
  session.watched_key_changed = false;
}

void Clients::log_denial(const Session& session, const Denial& denial, Bytes username, bool in_transaction) {
  ++counter_of(stats, denial.reason);
  const int64_t now_ms = keyspace_.now.unix_ms();
  const Bytes outside_script = in_transaction ? "multi" : "toplevel";
  denial_log.add({.reason = denial.reason,
                  .context = session.caller != nullptr ? "lua" : outside_script,
                  .object = clipped(denial.object),
                  .username = clipped(username),
                  .client_info = clipped(describe_client(notifier, session.client(), now_ms)),
                  .updated_ms = now_ms},
                 static_cast<size_t>(keyspace_.settings.acllog_max_len));
}

std::string Clients::deny(const Session& session, const Denial& denial) {
  const acl::User& user = *session.client().user;
  log_denial(session, denial, user.name(), session.transaction != nullptr);
  return (session.caller != nullptr ? "ERR ACL failure in script: " : "NOPERM ") +
         acl::explain(denial, user, /*names_object=*/false);
}

}  // namespace sardine
