#include "bus/messenger.h"

namespace sardine::bus {
namespace {

// With a tenth of the nodes in each heartbeat, every voter's opinion of a node arrives well within the time for which
// a report counts.
constexpr size_t kNodesPerGossip = 10;
constexpr size_t kLeastGossip = 3;

uint16_t wire_flags(const Node& node) {
  return (node.is_primary() ? kIsPrimary : 0) | (node.is_replica() ? kIsReplica : 0) |
         (node.health == Health::kSuspected ? kIsSuspected : 0) | (node.health == Health::kFailed ? kHasFailed : 0) |
         (node.wants_replicas ? kWantsReplicas : 0) | (node.never_fails_over ? kNeverFailsOver : 0);
}

bool can_be_sent_to(const Node& node) { return node.outbound != nullptr && !node.is_in_handshake; }

}  // namespace

Message Messenger::header(MessageType type) const {
  const Node& myself = context_.myself();
  Message message = {.type = type,
                     .sender = myself.id,
                     .primary = myself.primary != nullptr ? myself.primary->id : "",
                     .address = myself.address,
                     .flags = static_cast<uint16_t>(wire_flags(myself) | kIsSender),
                     .current_epoch = context_.topology.current_epoch,
                     .claim = {myself.shard_primary().config_epoch, myself.shard_primary().slots},
                     .offset = context_.server.standing().offset,
                     .is_cluster_up = context_.is_cluster_up,
                     .is_paused = context_.has_paused_writes,
                     .takes_extensions = true};
  message.address.ip = context_.settings.cluster_announce_ip;
  return message;
}

// Every suspected node is included, so that the voters agree quickly.
std::vector<Gossip> Messenger::choose_gossip(const Node* recipient) {
  const std::vector<Node*>& nodes = context_.topology.nodes();
  std::vector<const Node*> chosen;
  std::vector<const Node*> others;
  for (const Node* node : nodes) {
    if (node == &context_.myself() || node == recipient || node->is_in_handshake || node->has_no_address) continue;
    if (node->health == Health::kSuspected) {
      chosen.push_back(node);
    } else if (node->outbound != nullptr || node->slot_count > 0) {
      others.push_back(node);
    }
  }
  for (size_t left = std::max(kLeastGossip, nodes.size() / kNodesPerGossip); left > 0 && !others.empty(); --left) {
    std::swap(others[context_.random.below(others.size())], others.back());
    chosen.push_back(others.back());
    others.pop_back();
  }

  const int64_t skew_ms = context_.clock_skew_ms();
  const auto unix_seconds = [&](int64_t ms) { return static_cast<uint32_t>(ms == 0 ? 0 : (ms + skew_ms) / 1000); };
  std::vector<Gossip> gossip;
  gossip.reserve(chosen.size());
  for (const Node* node : chosen) {
    gossip.push_back({node->id, unix_seconds(node->ping_sent_ms), unix_seconds(node->pong_received_ms), node->address,
                      wire_flags(*node)});
  }
  return gossip;
}

EncodedMessage Messenger::encoded(const Message& message) {
  if (!saver_.sync_epochs() && context_.has_unsynced_claim()) return nullptr;
  return std::make_shared<const std::string>(encode(message, context_.settings.tls_cluster));
}

void Messenger::send_heartbeat(const Link& link, MessageType type, bool with_extensions) {
  Message message = header(type);
  message.gossip = choose_gossip(link.node);
  if (with_extensions) {
    const Node& myself = context_.myself();
    message.extensions = {myself.host_name, myself.name, myself.shard_id};
    for (const auto& [id, end_ms] : context_.bans) {
      const int64_t seconds = (end_ms - context_.now_ms()) / 1000;
      if (seconds > 0) message.extensions->bans.push_back({id, static_cast<uint64_t>(seconds)});
    }
  }
  if (const EncodedMessage bytes = encoded(message)) links_.send(link, type, bytes);
}

void Messenger::send(std::span<const Node* const> recipients, const Message& message) {
  EncodedMessage bytes;
  for (const Node* node : recipients) {
    if (!can_be_sent_to(*node)) continue;
    if (!bytes) bytes = encoded(message);
    if (!bytes) return;
    links_.send(*node->outbound, message.type, bytes);
  }
}

void Messenger::ping(Node& node) {
  if (node.ping_sent_ms == 0) node.ping_sent_ms = context_.now_ms();
  send_heartbeat(*node.outbound, node.must_meet ? MessageType::kMeet : MessageType::kPing, node.takes_extensions);
}

void Messenger::answer(const Link& link, const Message& ping) {
  send_heartbeat(link, MessageType::kPong, ping.takes_extensions);
}

void Messenger::announce_to(const std::vector<Node*>& nodes) {
  for (const Node* node : nodes) {
    if (can_be_sent_to(*node)) send_heartbeat(*node->outbound, MessageType::kPong, node->takes_extensions);
  }
}

void Messenger::announce_to_all() { announce_to(context_.topology.nodes()); }

void Messenger::announce_to_shard_replicas() { announce_to(context_.myself().shard_primary().replicas); }

void Messenger::announce_to_voters() {
  std::vector<Node*> voters;
  std::ranges::copy_if(context_.topology.nodes(), std::back_inserter(voters), &Node::is_voter);
  announce_to(voters);
}

void Messenger::report_failure(const Node& failed) {
  Message message = header(MessageType::kFail);
  message.subject = failed.id;
  send(context_.topology.nodes(), message);
}

Message Messenger::update_about(const Node& owner) const {
  Message message = header(MessageType::kUpdate);
  message.subject = owner.id;
  message.subject_claim = {owner.config_epoch, owner.slots};
  return message;
}

void Messenger::correct(const Node& claimant, const Node& owner) { send(claimant, update_about(owner)); }

void Messenger::report_claim(const Node& owner) { send(context_.topology.nodes(), update_about(owner)); }

void Messenger::request_votes(bool is_forced) {
  Message message = header(MessageType::kVoteRequest);
  message.forces_vote = is_forced;
  if (saver_.sync_epochs()) send(context_.topology.nodes(), message);
}

void Messenger::vote_for(const Node& candidate) {
  if (saver_.sync_epochs()) send(candidate, header(MessageType::kVote));
}

void Messenger::request_pause(const Node& primary) { send(primary, header(MessageType::kManualFailover)); }

void Messenger::publish(Bytes channel, Bytes payload, bool is_sharded) {
  Message message = header(is_sharded ? MessageType::kShardPublish : MessageType::kPublish);
  message.channel = channel;
  message.payload = payload;
  if (!is_sharded) return send(context_.topology.nodes(), message);
  const Node& primary = context_.myself().shard_primary();
  std::vector<const Node*> shard(primary.replicas.begin(), primary.replicas.end());
  shard.push_back(&primary);
  send(shard, message);
}

}  // namespace sardine::bus
