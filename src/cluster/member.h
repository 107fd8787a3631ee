#pragma once

#include "cluster/atomic_moves.h"
#include "cluster/config_file.h"
#include "cluster/slot_router.h"
#include "engine/core.h"

namespace sardine::cluster {

// Makes this server a node of a Cluster. The bus decides what the node is, and this makes the rest of the server agree:
// its replication, its keys, and its blocked and subscribed clients.
class Member final : bus::Server {
 public:
  // Reads nodes.conf, and sets `replicaof` by it, so it must come before the data is loaded. Throws std::runtime_error.
  Member(Core& core, Persistence& persistence, Replication& replication, AtomicMoves& moves, bus::Network& network,
         uint64_t seed);
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  ~Member() override;

  // Accounts for the keys that have been loaded. Call it once replication has started.
  void start();
  // Call this every bus::Bus::kTickMs.
  void tick();
  // Acts on what the bus has decided. Call it whenever that may have changed. During a load or a busy script, it waits
  // for a later call.
  void reconcile();

  // Makes the keys of these slots vanish. Housekeeping frees them, and tells the log and the replicas of each.
  void drop_slots(const SlotSet& slots);
  // Connects to the primary afresh, if replication has stopped over something that it could not apply.
  void retry_replication();

  bus::Bus& bus() { return bus_; }
  bus::Topology& topology() { return bus_.topology(); }
  const ConfigFile& config_file() const { return config_file_; }
  bus::Standing standing() override;

 private:
  bool save(Bytes text, bus::Durability durability) override { return config_file_.save(text, durability); }
  bool pause_writes() override;
  void resume_writes() override;
  void on_slot_lost(Slot slot) override { lost_.add(slot); }
  void deliver(Bytes channel, Bytes payload, bool is_sharded) override;

  // Returns where this node's primary serves replicas, or nothing if this node is a primary.
  std::optional<net::Endpoint> primary_endpoint();
  void take_up_role();
  // Drops those of the slots that another primary has.
  void drop_if_foreign(const SlotSet& slots);
  void redirect_waiting_clients();
  bool serves(Slot slot);
  // Does one step of freeing the dropped slots' keys, and returns whether there was any to do.
  bool free_dropped_keys();
  void finish_dropping();
  void finish_dropping_if_served();

  Engine& engine_;
  Keyspace& keyspace_;
  Clients& clients_;
  Persistence& persistence_;
  Replication& replication_;
  AtomicMoves& moves_;
  Random random_;
  ConfigFile config_file_;
  bus::Bus bus_;
  SlotRouter router_;

  bool is_started_ = false;
  // These are what the bus said at the last reconcile().
  uint64_t reconciled_version_ = 0;
  bool was_cluster_up_ = false;
  SlotSet lost_;  // These slots have been lost since then.
  uint64_t dropping_cursor_ = 0;
  bus::NodeId followed_shard_;
  bool has_other_shards_data_ = false;  // This replica has changed shards, and is not yet in sync.
  std::optional<int64_t> in_sync_us_;   // This is when this replica's data was last known to be current.
  uint64_t ticks_ = 0;
};

}  // namespace sardine::cluster
