#pragma once

#include "bus/node.h"

namespace sardine::bus {

// Holds this node's view of the Cluster: the nodes, who replicates whom, who has each slot, and the epochs. A node
// stays at its address in memory until it is removed.
class Topology {
 public:
  // Maps each slot that is being moved to the node at the other end.
  using OpenSlots = std::map<Slot, Node*>;

  // Starts with this node alone, as a primary without slots.
  Topology(const NodeId& own_id, const NodeId& own_shard_id);
  Topology(Topology&&) = default;

  Node& myself() const { return *myself_; }
  bool is_myself(const Node& node) const { return &node == myself_; }
  // Returns all the nodes, this one first. The list changes when one is added or removed.
  const std::vector<Node*>& nodes() const { return listed_; }
  // Returns null if there is no such node.
  Node* find(Bytes id);

  // The id must be new. Until the node names its shard, it is in one that has the node's own id.
  Node& add(const NodeId& id);
  void rename(Node& node, const NodeId& id);
  // The node must have no links, and must not be this one.
  void remove(Node& node);

  void make_primary(Node& node);
  // Takes away the node's slots, and moves it to its primary's shard. The primary is null if it is unknown.
  void make_replica(Node& node, Node* primary);
  // Puts the node and its replicas in this shard.
  void set_shard(Node& node, const NodeId& shard_id);

  // The owner is null if the slot has none.
  Node* owner(Slot slot) const { return owners_[slot]; }
  void assign(Slot slot, Node* owner);
  size_t assigned_slot_count() const { return assigned_slot_count_; }

  size_t voter_count() const;
  size_t majority() const { return voter_count() / 2 + 1; }
  // Gives this node a new config epoch without a vote, unless it has the highest already. Returns whether it did.
  bool bump_epoch();

  // Returns a number that changes whenever nodes.conf would. Whoever changes a saved field of a Node or of this class
  // must call note_change().
  uint64_t version() const { return version_; }
  void note_change() { ++version_; }

  uint64_t current_epoch = 0;
  uint64_t last_vote_epoch = 0;
  // A replica has these only if its primary passes SETSLOT on, as Valkey does. They take effect if it is promoted.
  OpenSlots migrating;
  OpenSlots importing;

 private:
  void leave_primary(Node& node);

  std::map<NodeId, Node, std::less<>> nodes_;
  std::vector<Node*> listed_;
  Node* myself_ = nullptr;
  std::vector<Node*> owners_ = std::vector<Node*>(kSlots);
  size_t assigned_slot_count_ = 0;
  uint64_t version_ = 1;
};

}  // namespace sardine::bus
