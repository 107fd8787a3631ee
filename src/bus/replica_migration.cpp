#include "bus/replica_migration.h"

#include <utility>

namespace sardine::bus {
namespace {

// After a failover, the winner's own siblings get this long to follow it.
constexpr int64_t kOrphanDelayMs = 5000;

size_t count_replicas(const Node& primary, Health worst) {
  const auto is_counted = [&](const Node* replica) { return replica->health <= worst; };
  return static_cast<size_t>(std::ranges::count_if(primary.replicas, is_counted));
}

// Every node works this out alone, and they agree on the lowest id among the replicas of the richest primaries.
const Node* choose_spare_replica(const Topology& topology) {
  const Node* chosen = nullptr;
  size_t most_replicas = 0;
  for (const Node* node : topology.nodes()) {
    if (node->primary == nullptr || node->primary->health == Health::kFailed || node->health != Health::kOk) continue;
    const size_t count = count_replicas(*node->primary, Health::kSuspected);
    if (chosen == nullptr || count > most_replicas || (count == most_replicas && node->id < chosen->id)) {
      chosen = node;
      most_replicas = count;
    }
  }
  return chosen;
}

}  // namespace

Node* find_orphan_to_adopt(Context& context) {
  const int64_t now_ms = context.now_ms();
  Node* orphan = nullptr;
  for (Node* node : context.topology.nodes()) {
    const bool is_orphan = node->is_voter() && node->wants_replicas && node->health != Health::kFailed &&
                           count_replicas(*node, Health::kSuspected) == 0;
    if (!is_orphan) {
      node->orphaned_ms = 0;
    } else if (node->orphaned_ms == 0) {
      node->orphaned_ms = now_ms;
    } else if (now_ms - node->orphaned_ms > kOrphanDelayMs && orphan == nullptr) {
      orphan = node;
    }
  }
  const Settings& settings = context.settings;
  const Node& myself = context.myself();
  if (orphan == nullptr || myself.primary == nullptr || !context.is_cluster_up ||
      !settings.cluster_allow_replica_migration) {
    return nullptr;
  }
  const int64_t kept = std::max<int64_t>(1, settings.cluster_migration_barrier);
  const bool is_spare = std::cmp_greater(count_replicas(*myself.primary, Health::kOk), kept);
  return is_spare && choose_spare_replica(context.topology) == &myself ? orphan : nullptr;
}

}  // namespace sardine::bus
