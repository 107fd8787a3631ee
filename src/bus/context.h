#pragma once

#include "base/clock.h"
#include "bus/environment.h"
#include "bus/topology.h"
#include "config/settings.h"

namespace sardine::bus {

// Holds what the parts of the bus share.
class Context {
 public:
  Context(Topology initial_topology, const Settings& current_settings, Clock& clock, Server& own_server, uint64_t seed)
      : topology(std::move(initial_topology)),
        settings(current_settings),
        server(own_server),
        random(seed),
        clock_(clock),
        steady_to_unix_us_(clock.unix_us() - clock.steady_us()) {}

  Node& myself() const { return topology.myself(); }
  int64_t timeout_ms() const { return settings.cluster_node_timeout; }

  // Returns whether a crash could take back this node's claim to its slots. The others would then hold it to a claim
  // that it had forgotten, so it must neither make that claim nor act on it.
  bool has_unsynced_claim() const { return myself().is_voter() && myself().config_epoch != synced_config_epoch; }

  // Returns a time that was Unix time at the start, and never jumps.
  int64_t now_ms() const { return (clock_.steady_us() + steady_to_unix_us_) / 1000; }
  // Returns how far Unix time has since moved away from now_ms().
  int64_t clock_skew_ms() const { return clock_.unix_us() / 1000 - now_ms(); }

  Topology topology;
  const Settings& settings;
  Server& server;
  Random random;
  bool is_cluster_up = false;
  bool has_paused_writes = false;
  uint64_t synced_config_epoch = 0;
  // These are the nodes that have been forgotten, and until when gossip must not bring each back.
  std::map<NodeId, int64_t, std::less<>> bans;

 private:
  Clock& clock_;
  int64_t steady_to_unix_us_;
};

}  // namespace sardine::bus
