#pragma once

#include "keys/slot_set.h"
#include "replication/replication.h"

namespace sardine::cluster {

// Follows, as a replica, the atomic slot migrations of a Redis 8 or Valkey 9 primary. The keys come as ordinary writes.
// Redis then says with TRIMSLOTS what must go, but Valkey leaves it to each replica to drop an import that has failed.
class AtomicMoves final : public Replication::SideState {
 public:
  explicit AtomicMoves(const Keyspace& keyspace) : keyspace_(keyspace) {}

  void start_from(const rdb::Reader::AuxiliaryFields& notes) override;
  bool is_settled() const override { return imports_.empty() && !keyspace_.is_dropping_slots(); }

  // Takes the arguments of a CLUSTER SYNCSLOTS from the primary, and returns the slots that must now be dropped.
  SlotSet on_syncslots(Words words);
  void on_trimmed(const SlotSet& slots) { in_doubt_ = in_doubt_.without(slots); }
  // Forgets the moves, since their primary has gone. Returns their slots, whose keys may belong to another shard.
  SlotSet abandon();

 private:
  void take_redis_task(Bytes task);

  const Keyspace& keyspace_;
  std::map<std::string, SlotSet, std::less<>> imports_;  // These are Valkey's, by their names.
  SlotSet in_doubt_;                                     // These are the slots of Redis's one move.
};

}  // namespace sardine::cluster
