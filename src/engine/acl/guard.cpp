#include "engine/acl/guard.h"

#include <fmt/core.h>

#include "engine/acl/denial_log.h"
#include "engine/client_description.h"
#include "engine/engine.h"

namespace sardine::acl {
namespace {

// A refused client must not be able to fill memory through the log.
constexpr size_t kMaxLoggedBytes = 4096;

uint64_t& counter_of(Stats& stats, Denial::Reason reason) {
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

std::string explain(const Denial& denial, const User& user, bool names_object) {
  if (denial.reason == Denial::Reason::kCommand) {
    return fmt::format("User {} has no permissions to run the '{}' command", user.name(), denial.object);
  }
  if (denial.reason == Denial::Reason::kDatabase) return "No permissions to access database";
  const Bytes kind = denial.reason == Denial::Reason::kKey ? "key" : "channel";
  if (!names_object) return fmt::format("No permissions to access a {}", kind);
  return fmt::format("User {} has no permissions to access the '{}' {}", user.name(), denial.object, kind);
}

void report(Engine& engine, const Session& session, const Denial& denial, Bytes username, bool in_transaction) {
  ++counter_of(engine.stats(), denial.reason);
  const Bytes outside_script = in_transaction ? "multi" : "toplevel";
  engine.denial_log().add({.reason = denial.reason,
                           .context = session.caller != nullptr ? "lua" : outside_script,
                           .object = clipped(denial.object),
                           .username = clipped(username),
                           .client_info = clipped(describe_client(engine, session.client())),
                           .updated_ms = engine.now().unix_ms()},
                          static_cast<size_t>(engine.settings().acllog_max_len));
}

std::string refuse(Engine& engine, const Session& session, const Denial& denial) {
  const User& user = *session.client().user;
  report(engine, session, denial, user.name(), session.transaction != nullptr);
  return (session.caller != nullptr ? "ERR ACL failure in script: " : "NOPERM ") +
         explain(denial, user, /*names_object=*/false);
}

}  // namespace sardine::acl
