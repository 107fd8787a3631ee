#pragma once

#include <string>

#include "config/settings.h"

namespace sardine {

// What INFO says about the process.
struct HostReport {
  std::string run_id;
  std::string executable;
  int64_t uptime_seconds = 0;
  bool is_supervised = false;

  size_t system_bytes = 0;
  size_t resident_bytes = 0;
  size_t startup_bytes = 0;

  double commands_per_second = 0;
  double input_bytes_per_second = 0;
  double output_bytes_per_second = 0;
  double replication_input_bytes_per_second = 0;
  double replication_output_bytes_per_second = 0;
};

// What the engine needs from the program that it runs in.
class Host {
 public:
  virtual ~Host() = default;

  // Stops serving once the running command returns.
  virtual void shut_down() = 0;

  // Whether serve_others() may be called now. If not, held sessions are soon resumed at a time when it may.
  virtual bool request_long_turn() { return true; }
  // Goes once round the event loop, without waiting. Returns false if the server is stopping.
  virtual bool serve_others() { return true; }

  // Has Replication::poll() called whenever this descriptor can be read. A negative one ends that.
  virtual void watch_primary(int /*descriptor*/) {}

  // Acts on the engine's settings where they differ from these. Throws std::runtime_error if it cannot.
  virtual void apply_settings(const Settings& /*previous*/) {}

  virtual HostReport report() { return {}; }
  virtual size_t resident_bytes() = 0;
};

}  // namespace sardine
