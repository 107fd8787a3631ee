#pragma once

#include <string>

#include "config/settings.h"

namespace sardine {

// Holds what INFO says about the process.
struct HostReport {
  std::string run_id;
  std::string executable;
  int64_t uptime_seconds = 0;
  bool is_supervised = false;

  size_t system_bytes = 0;  // This is the machine's memory.
  size_t resident_bytes = 0;
  size_t startup_bytes = 0;  // This is the process's resident memory at startup.

  double commands_per_second = 0;
  double input_bytes_per_second = 0;
  double output_bytes_per_second = 0;
  double replication_input_bytes_per_second = 0;
  double replication_output_bytes_per_second = 0;
};

// Provides what the engine needs from the program that it runs in.
class Host {
 public:
  virtual ~Host() = default;

  // Stops serving once the running command returns.
  virtual void shut_down() = 0;

  // Returns whether serve_others() may be called now. If not, the caller holds its session back. The host soon resumes
  // that session, at a point where the call is allowed.
  virtual bool request_long_turn() { return true; }
  // Goes once round the event loop, without waiting. Returns false if the server is stopping.
  virtual bool serve_others() { return true; }

  // Arranges for Replication::poll() to be called whenever this descriptor can be read. A negative descriptor cancels
  // that.
  virtual void watch_primary(int /*descriptor*/) {}

  // Acts on the engine's settings where they differ from `previous`. Throws std::runtime_error if it cannot.
  virtual void apply_settings(const Settings& /*previous*/) {}

  virtual HostReport report() { return {}; }
  virtual size_t resident_bytes() = 0;
};

}  // namespace sardine
