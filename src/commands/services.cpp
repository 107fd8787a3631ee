#include "commands/services.h"

#include "engine/core.h"
#include "persist/persistence.h"
#include "replication/replication.h"
#include "script/scripts.h"

namespace sardine {

Services::Services(Core& core, Host& running_host, FileSystem& files)
    : changeable_settings(core.settings),
      host(running_host),
      profiler(core.profiler),
      scripts(std::make_unique<script::Scripts>(core.keyspace)),
      persistence(std::make_unique<Persistence>(core.engine, core.keyspace, files)),
      replication(
          std::make_unique<Replication>(core.engine, core.keyspace, core.clients, *persistence, host, core.settings)) {
  core.engine.set_services(*this);
  persistence->use_libraries(scripts->functions);
}

Services::~Services() = default;

}  // namespace sardine
