#pragma once

#include <optional>

#include "base/bytes.h"
#include "config/settings.h"

namespace sardine {

// The error that a new client gets in place of service, if any.
inline std::optional<Bytes> reason_to_refuse(const Settings& settings, size_t other_clients, bool from_this_machine) {
  if (other_clients >= static_cast<size_t>(settings.maxclients)) return "ERR max number of clients reached";
  if (settings.protected_mode && settings.requirepass.empty() && !from_this_machine) {
    return "DENIED Sardine is running in protected mode: it has no password, so it serves only clients on its own "
           "machine. Set one with 'requirepass', or if the network is trusted, set 'protected-mode no'. Both work in "
           "the config file, on the command line, and with CONFIG SET from the server's machine.";
  }
  return std::nullopt;
}

}  // namespace sardine
