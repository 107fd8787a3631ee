#pragma once

#include <string>
#include <vector>

#include "sardine/pack.h"

namespace sardine::gateway {

// Says what the gateway packs, where it listens, and how it treats its clients.
struct Options {
  pack::Options backend;
  // If this is true, a new namespace may start beside other keys even though nothing passes through to them.
  bool has_named_namespace = false;
  // These are the patterns of the keys to pack. If there are none, the namespace's own are followed.
  std::vector<std::string> patterns;
  bool changes_patterns = false;
  // If this is true, the plain strings and hashes that match are packed while the gateway serves.
  bool adopts = false;
  // If this is true, a namespace of format 1 is given format 2.
  bool upgrades = false;

  std::vector<std::string> bind = {"127.0.0.1", "-::1"};
  int port = 6380;
  std::string password;
  // If this is true and there is no password, only clients on this machine are served.
  bool protected_mode = true;
  // If this is true, a pipeline's writes to different keys become visible in the order that they were sent.
  bool keeps_order = true;
};

}  // namespace sardine::gateway
