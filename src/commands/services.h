#pragma once

#include <memory>

#include "engine/engine.h"

namespace sardine {

struct Core;
class FileSystem;
class MigrationTargets;
class Persistence;
class Replication;
namespace cluster {
class AtomicMoves;
class Member;
}  // namespace cluster
namespace script {
struct Scripts;
}

// Holds the parts of a server that only scripting and administrative commands need. Handlers reach it through
// Call::services.
struct Services {
  Services(Core& core, Host& running_host, FileSystem& files);
  // Makes only what scripts need, and leaves the other pointers null.
  Services(Core& core, Host& running_host);
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;
  ~Services();

  Settings& changeable_settings;  // Only CONFIG SET and REPLICAOF change them.
  Host& host;
  Profiler& profiler;
  std::unique_ptr<script::Scripts> scripts;
  std::unique_ptr<Persistence> persistence;
  std::unique_ptr<cluster::AtomicMoves> atomic_moves;
  std::unique_ptr<Replication> replication;
  std::unique_ptr<MigrationTargets> migration_targets;
  std::unique_ptr<cluster::Member> member;  // It is null outside a Cluster.
};

}  // namespace sardine
