#pragma once

#include "gateway/engine_parts.h"

namespace sardine::gateway {

// Holds the clients' sessions, checks their passwords, runs the commands that need no data, and counts all commands for
// INFO. It is an engine that never holds a key.
class FrontDesk {
 public:
  FrontDesk(std::string password, bool has_other_databases);

  Engine& engine() { return parts_.core.engine; }
  Keyspace& keyspace() { return parts_.core.keyspace; }
  Clients& clients() { return parts_.core.clients; }
  Services& services() { return parts_.services; }
  int64_t steady_us() { return clock_.steady_us(); }

  // Runs a command on the session, and writes its reply to `out` instead of to the session.
  void run(Session& session, Words words, resp::Writer& out);
  // Counts a command that was not run here, and that kept its client waiting for this long.
  void count_call(const Command& command, int64_t us, bool has_failed);
  int64_t uptime_seconds() { return (steady_us() - start_us_) / kSecondUs; }

 private:
  SystemClock clock_;
  int64_t start_us_ = clock_.steady_us();
  EngineParts parts_;
};

}  // namespace sardine::gateway
