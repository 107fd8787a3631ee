#pragma once

#include <string>
#include <vector>

#include "pack/layout.h"

namespace sardine::gateway {

struct Options {
  std::vector<std::string> bind = {"127.0.0.1", "-::1"};
  int port = 6380;
  std::string password;
  // Without a password, only clients on this machine are served.
  bool protected_mode = true;
  // Whether a pipeline's writes to different keys become visible in the order that they were sent.
  bool keeps_order = true;
  // A descriptor is kept free for each.
  size_t backend_nodes = 1;
};

// Serves clients until SIGTERM or SIGINT. Throws std::runtime_error if it cannot listen.
void serve(pack::Layout& layout, const Options& options);

}  // namespace sardine::gateway
