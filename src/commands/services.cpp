#include "commands/services.h"

#include "cluster/member.h"
#include "commands/keys/migration_target.h"
#include "engine/core.h"
#include "persist/persistence.h"
#include "replication/replication.h"
#include "script/scripts.h"

namespace sardine {

Services::Services(Core& core, Host& running_host)
    : changeable_settings(core.settings),
      host(running_host),
      profiler(core.profiler),
      scripts(std::make_unique<script::Scripts>(core.keyspace)) {
  core.engine.set_services(*this);
}

Services::Services(Core& core, Host& running_host, FileSystem& files) : Services(core, running_host) {
  persistence = std::make_unique<Persistence>(core.engine, core.keyspace, files);
  atomic_moves = std::make_unique<cluster::AtomicMoves>(core.keyspace);
  replication = std::make_unique<Replication>(core.engine, core.keyspace, core.clients, *persistence, host,
                                              core.settings, *atomic_moves);
  migration_targets = std::make_unique<MigrationTargets>(core.keyspace);
  persistence->use_libraries(scripts->functions);
}

Services::~Services() = default;

}  // namespace sardine
