#pragma once

#include <memory>

#include "engine/engine.h"

namespace sardine {

struct Core;
class FileSystem;
class Persistence;
class Replication;
namespace script {
struct Scripts;
}

// Holds the parts of a server that only scripting and administrative commands need. Handlers reach it through
// Call::services.
struct Services {
  Services(Core& core, Host& running_host, FileSystem& files);
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;
  ~Services();

  Settings& changeable_settings;  // Only CONFIG SET and REPLICAOF change them.
  Host& host;
  Profiler& profiler;
  std::unique_ptr<script::Scripts> scripts;
  std::unique_ptr<Persistence> persistence;
  std::unique_ptr<Replication> replication;
};

}  // namespace sardine
