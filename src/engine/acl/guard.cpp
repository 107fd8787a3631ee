#include "engine/acl/guard.h"

#include <fmt/core.h>

namespace sardine::acl {

std::string explain(const Denial& denial, const User& user, bool names_object) {
  if (denial.reason == Denial::Reason::kCommand) {
    return fmt::format("User {} has no permissions to run the '{}' command", user.name(), denial.object);
  }
  if (denial.reason == Denial::Reason::kDatabase) return "No permissions to access database";
  const Bytes kind = denial.reason == Denial::Reason::kKey ? "key" : "channel";
  if (!names_object) return fmt::format("No permissions to access a {}", kind);
  return fmt::format("User {} has no permissions to access the '{}' {}", user.name(), denial.object, kind);
}

}  // namespace sardine::acl
