#pragma once

#include <optional>
#include <stdexcept>
#include <vector>

#include "bus/identity.h"
#include "keys/slot_set.h"

namespace sardine::bus {

enum class MessageType : uint16_t {
  kPing,
  kPong,
  kMeet,
  kFail,
  kPublish,
  kVoteRequest,
  kVote,
  kUpdate,
  kManualFailover,
  kModule,
  kShardPublish,
};
// These are the types' names in CLUSTER INFO.
inline constexpr std::array<Bytes, 11> kMessageNames = {
    "ping", "pong", "meet", "fail", "publish", "auth-req", "auth-ack", "update", "mfstart", "module", "publishshard"};

// These describe a node in a header or in gossip.
enum WireFlag : uint16_t {
  kIsPrimary = 1U << 0,
  kIsReplica = 1U << 1,
  kIsSuspected = 1U << 2,
  kHasFailed = 1U << 3,
  kIsSender = 1U << 4,
  kHasNoAddress = 1U << 6,
  kWantsReplicas = 1U << 8,
  kNeverFailsOver = 1U << 9,
};

// Holds what the sender knows of some other node. The times are Unix seconds.
struct Gossip {
  bool operator==(const Gossip&) const = default;

  NodeId id;
  uint32_t ping_sent_s = 0;
  uint32_t pong_received_s = 0;
  NodeAddress address;
  uint16_t flags = 0;
};

// Names a node that has been forgotten, and must not be added again for a while.
struct Ban {
  bool operator==(const Ban&) const = default;

  NodeId id;
  uint64_t seconds = 0;
};

struct Extensions {
  bool operator==(const Extensions&) const = default;

  std::string host_name;
  std::string node_name;
  NodeId shard_id;  // It is empty if the sender gave none.
  std::vector<Ban> bans;
};

// Says that a primary has these slots, as of this epoch.
struct Claim {
  bool operator==(const Claim&) const = default;

  uint64_t epoch = 0;
  SlotSet slots;
};

// Holds a message of Redis Cluster's bus.
struct Message {
  bool operator==(const Message&) const = default;

  // Returns whether it is a PING, a PONG or a MEET.
  bool is_heartbeat() const { return type <= MessageType::kMeet; }

  MessageType type = MessageType::kPing;
  NodeId sender;
  NodeId primary;       // It is empty unless the sender is a replica.
  NodeAddress address;  // Its IP address is empty unless the sender announces one.
  uint16_t flags = 0;
  uint64_t current_epoch = 0;
  Claim claim;  // A replica sends its primary's.
  uint64_t offset = 0;
  bool is_cluster_up = false;
  bool is_paused = false;    // The sender has stopped its writes for a manual failover, so `offset` is final.
  bool forces_vote = false;  // The vote is wanted although the sender's primary has not failed.
  bool takes_extensions = false;

  // A heartbeat has these.
  std::vector<Gossip> gossip;
  std::optional<Extensions> extensions;
  // This is the node that a FAIL or an UPDATE is about, and what an UPDATE says of it.
  NodeId subject;
  std::optional<Claim> subject_claim;
  // These are what is published. They point into the bytes that were decoded.
  Bytes channel;
  Bytes payload;
};

class MalformedMessage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// `uses_tls` is tls-cluster, which decides the order of the ports.
std::string encode(const Message& message, bool uses_tls);

// Returns the size of the message that the input starts with, or nothing if too little has come to tell. Throws
// MalformedMessage if it is no message, or is larger than its type can be. `max_word_bytes` limits a channel and a
// payload.
std::optional<size_t> message_size(Bytes input, size_t max_word_bytes);
// Decodes one whole message, or returns nothing if its type is of no use here. Throws MalformedMessage.
std::optional<Message> decode(Bytes bytes, bool uses_tls);

}  // namespace sardine::bus
