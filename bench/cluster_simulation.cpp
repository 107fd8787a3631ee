// Simulates a Cluster's bus, and reports its traffic and its time to fail over. It then runs random faults, and fails
// if a slot ever has two owners in an epoch or the nodes do not come to agree.
//
//   cluster-simulation NODES SEEDS
#include "../tests/unit/simulated_cluster.h"

namespace {

using sardine::bus::SimulatedCluster;

constexpr int64_t kTimeoutMs = 15'000;
constexpr int64_t kQuietSeconds = 60;
constexpr int kTimeoutsOfChaos = 20;

double seconds(int64_t ms) { return static_cast<double>(ms) / 1000; }

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "usage: cluster-simulation NODES SEEDS\n");
    return 2;
  }
  const size_t nodes = std::stoul(argv[1]);
  const uint64_t seeds = std::stoul(argv[2]);
  fmt::print("{:>5} {:>22} {:>16} {:>12} {:>15}\n", "seed", "messages/s a node", "KB/s a node", "failover s",
             "votes in chaos");
  bool is_sound = true;
  for (uint64_t seed = 1; seed <= seeds; ++seed) {
    SimulatedCluster cluster(nodes, nodes / 2, kTimeoutMs, seed);
    cluster.messages_sent = cluster.bytes_sent = 0;
    cluster.run_for(kQuietSeconds * 1000 + static_cast<int64_t>(cluster.random.below(1000)));
    const auto node_seconds = static_cast<double>(nodes * kQuietSeconds);
    const double messages = static_cast<double>(cluster.messages_sent) / node_seconds;
    const double kilobytes = static_cast<double>(cluster.bytes_sent) / 1000 / node_seconds;

    cluster.machines[0].crash();
    const auto failover_ms = cluster.run_until([&] { return cluster.has_settled(); });
    cluster.votes_sent = 0;
    cluster.run_chaos(kTimeoutsOfChaos);
    if (!failover_ms || !cluster.run_until([&] { return cluster.has_settled(); })) {
      cluster.violations.emplace_back("the nodes never came to agree");
    }
    fmt::print("{:5} {:22.1f} {:16.1f} {:12.1f} {:15}\n", seed, messages, kilobytes, seconds(failover_ms.value_or(0)),
               cluster.votes_sent);
    for (const std::string& violation : cluster.violations) fmt::print("{}\n", violation);
    is_sound = is_sound && cluster.violations.empty();
  }
  return is_sound ? 0 : 1;
}
