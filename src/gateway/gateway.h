#pragma once

#include <string>
#include <vector>

#include "pack/layout.h"

namespace sardine::gateway {

// Says where the gateway listens and how it treats its clients.
struct Options {
  std::vector<std::string> bind = {"127.0.0.1", "-::1"};
  int port = 6380;
  std::string password;
  // If this is true and there is no password, only clients on this machine are served.
  bool protected_mode = true;
  // If this is true, a pipeline's writes to different keys become visible in the order that they were sent.
  bool keeps_order = true;
  // A file descriptor is kept free for each of the backend's nodes.
  size_t backend_nodes = 1;
};

// Serves clients until SIGTERM or SIGINT. Throws std::runtime_error if it cannot listen.
void serve(pack::Layout& layout, const Options& options);

}  // namespace sardine::gateway
