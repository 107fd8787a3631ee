#pragma once

#include "commands/services.h"
#include "engine/core.h"

namespace sardine::gateway {

// Holds an engine that has all of the server's commands, but no files, replicas or Cluster.
class EngineParts final : Host {
 public:
  // The clock must outlive it.
  EngineParts(Settings settings, Clock& clock);

  // This becomes true when a script is stopped because it has passed busy-reply-threshold.
  bool has_stopped_script = false;
  Core core;
  Services services;

 private:
  void shut_down() override {}
  size_t resident_bytes() override { return 0; }
  bool serve_others() override {
    has_stopped_script = true;
    return false;
  }
};

}  // namespace sardine::gateway
