#pragma once

#include <map>
#include <vector>

#include "bus/identity.h"
#include "keys/slot_set.h"

namespace sardine::bus {

struct Link;

// A node is suspected, which Redis calls PFAIL, when it has not answered this one for cluster-node-timeout. It has
// failed when most voters suspect it.
enum class Health : uint8_t { kOk, kSuspected, kFailed };

// Holds what this node knows of one node of the Cluster, which may be itself. Times are those of Context::now_ms(), and
// 0 stands for never.
struct Node {
  // A node's role is unknown until its handshake is over.
  enum class Role : uint8_t { kUnknown, kPrimary, kReplica };

  bool is_primary() const { return role == Role::kPrimary; }
  bool is_replica() const { return role == Role::kReplica; }
  // The voters are the primaries that have slots.
  bool is_voter() const { return is_primary() && slot_count > 0; }
  // Returns its primary if that is known, and otherwise the node itself.
  const Node& shard_primary() const { return primary != nullptr ? *primary : *this; }
  // Returns how the log names it.
  std::string label() const { return id + " (" + name + ")"; }

  // Only Topology changes these.
  NodeId id;
  NodeId shard_id;
  Role role = Role::kUnknown;
  Node* primary = nullptr;
  std::vector<Node*> replicas;  // They are in order of id, so that every node lists them alike.
  SlotSet slots;
  size_t slot_count = 0;
  // It has had replicas, or took its first slot where other primaries had some. So a spare replica may move to it.
  bool wants_replicas = false;

  uint64_t config_epoch = 0;  // This is the epoch of its claim to its slots.
  NodeAddress address;
  std::string host_name;
  std::string name;
  uint64_t offset = 0;
  Health health = Health::kOk;
  bool is_in_handshake = false;  // Its id is made up, until it first answers.
  bool must_meet = false;        // It does not know this node yet, and so is sent MEET in place of PING.
  bool has_no_address = false;   // Some other node has answered at its address.
  bool never_fails_over = false;
  bool takes_extensions = false;

  // Each pair of nodes has two links. A PONG comes back on the link that its PING went out on.
  Link* outbound = nullptr;
  Link* inbound = nullptr;

  int64_t created_ms = 0;
  int64_t ping_sent_ms = 0;  // This is the time of the oldest unanswered ping.
  int64_t pong_received_ms = 0;
  int64_t heard_ms = 0;
  int64_t failed_ms = 0;
  int64_t orphaned_ms = 0;
  int64_t voted_for_replica_ms = 0;
  // These are the primaries that suspect it, and when each last said so.
  std::map<NodeId, int64_t> failure_reports;
};

}  // namespace sardine::bus
