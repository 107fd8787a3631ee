// This part of the bus acts on time and on an administrator's orders.
#include "bus/bus.h"

#include <fmt/core.h>

#include "base/log.h"
#include "bus/replica_migration.h"

namespace sardine::bus {
namespace {

constexpr uint64_t kTicksPerSecond = 1000 / Bus::kTickMs;
constexpr int64_t kLeastHandshakeMs = 1000;
constexpr int64_t kBanMs = 60'000;
constexpr int kNodesDrawnForPing = 5;

}  // namespace

int64_t bus_port(const Settings& settings) {
  if (settings.cluster_port != 0) return settings.cluster_port;
  return (settings.tls_cluster ? settings.tls_port : settings.port) + kBusPortOffset;
}

Bus::Bus(Topology topology, const Settings& settings, Clock& clock, Network& network, Server& server, uint64_t seed)
    : context_(std::move(topology), settings, clock, server, seed),
      saver_(context_),
      links_(context_, network),
      messenger_(context_, links_, saver_),
      detector_(context_, messenger_),
      failover_(context_, messenger_) {
  for (Node* node : context_.topology.nodes()) node->failed_ms = context_.now_ms();
  apply_settings();
}

void Bus::apply_settings() {
  const Settings& settings = context_.settings;
  Node& myself = context_.myself();
  const auto announced = [](int64_t given, int64_t actual) {
    return static_cast<uint16_t>(given != 0 ? given : actual);
  };
  NodeAddress address = {.ip = myself.address.ip,
                         .plain_port = announced(settings.cluster_announce_port, settings.port),
                         .tls_port = announced(settings.cluster_announce_tls_port, settings.tls_port),
                         .bus_port = announced(settings.cluster_announce_bus_port, bus_port(settings))};
  if (announced_ip_ != settings.cluster_announce_ip) address.ip = announced_ip_ = settings.cluster_announce_ip;
  const auto wanted = std::tie(address, settings.cluster_announce_hostname, settings.cluster_announce_human_nodename,
                               settings.cluster_replica_no_failover);
  auto current = std::tie(myself.address, myself.host_name, myself.name, myself.never_fails_over);
  if (current == wanted) return;
  current = wanted;
  context_.topology.note_change();
  messenger_.announce_to_all();
}

void Bus::tick() {
  const int64_t now_ms = context_.now_ms();
  links_.tick();
  std::erase_if(context_.bans, [&](const auto& ban) { return ban.second < now_ms; });
  for (Node* node : std::vector(context_.topology.nodes())) {
    if (context_.topology.is_myself(*node) || node->has_no_address) continue;
    if (node->is_in_handshake && now_ms - node->created_ms > std::max(context_.timeout_ms(), kLeastHandshakeMs)) {
      remove(*node);
      continue;
    }
    keep_in_touch(*node);
  }
  for (Node* node : context_.topology.nodes()) {
    if (!node->is_in_handshake) detector_.check(*node);
  }
  if (++ticks_ % kTicksPerSecond == 0) ping_stalest_of_a_few();
  if (context_.has_paused_writes) messenger_.announce_to_shard_replicas();
  if (Node* orphan = find_orphan_to_adopt(context_)) follow(*orphan);
  failover_.advance();
  saver_.sync_changes();
  detector_.judge_cluster();
}

void Bus::react() {
  failover_.advance();
  if (judged_version_ == context_.topology.version()) return;
  judged_version_ = context_.topology.version();
  saver_.sync_epochs();
  detector_.judge_cluster();
}

// The fault may be the link's alone, so a new one is tried halfway to the timeout. A node that is heard on its other
// link gets longer, since the ping may be queued behind much that is published.
bool Bus::is_stuck(const Link& outbound) const {
  const Node& node = *outbound.node;
  const int64_t now_ms = context_.now_ms();
  const int64_t timeout_ms = context_.timeout_ms();
  if (node.ping_sent_ms == 0 || now_ms - outbound.created_ms <= timeout_ms) return false;
  return now_ms - std::max(node.ping_sent_ms, node.heard_ms) > timeout_ms / 2 ||
         (now_ms - node.ping_sent_ms > timeout_ms && links_.unsent_bytes(outbound) == 0);
}

void Bus::keep_in_touch(Node& node) {
  const int64_t now_ms = context_.now_ms();
  const int64_t timeout_ms = context_.timeout_ms();
  if (node.outbound != nullptr && is_stuck(*node.outbound)) links_.close(node.outbound);
  const int64_t given_interval_ms = context_.settings.cluster_ping_interval;
  if (node.outbound == nullptr) {
    links_.connect(node);
    messenger_.ping(node);
  } else if (node.ping_sent_ms == 0 &&
             now_ms - node.pong_received_ms > (given_interval_ms != 0 ? given_interval_ms : timeout_ms / 2)) {
    messenger_.ping(node);
  }
}

void Bus::ping_stalest_of_a_few() {
  const std::vector<Node*>& nodes = context_.topology.nodes();
  Node* stalest = nullptr;
  for (int i = 0; i < kNodesDrawnForPing; ++i) {
    Node* node = nodes[context_.random.below(nodes.size())];
    if (node->outbound == nullptr || node->ping_sent_ms != 0) continue;
    if (stalest == nullptr || node->pong_received_ms < stalest->pong_received_ms) stalest = node;
  }
  if (stalest != nullptr) messenger_.ping(*stalest);
}

void Bus::begin_handshake(const NodeAddress& address, bool must_meet) {
  Topology& topology = context_.topology;
  const auto is_same = [&](const Node* node) { return node->is_in_handshake && node->address == address; };
  if (std::ranges::any_of(topology.nodes(), is_same)) return;
  Node& node = topology.add(random_id(context_.random));
  node.address = address;
  node.is_in_handshake = true;
  node.must_meet = must_meet;
  node.created_ms = context_.now_ms();
  keep_in_touch(node);
}

void Bus::remove(Node& node) {
  links_.close(node.outbound);
  links_.close(node.inbound);
  context_.topology.remove(node);
}

void Bus::forget(Node& node) {
  log::notice(fmt::format("Forgetting node {}", node.label()));
  context_.bans[node.id] = context_.now_ms() + kBanMs;
  remove(node);
}

void Bus::follow(Node& primary) {
  Topology& topology = context_.topology;
  log::notice(fmt::format("Following node {}", primary.label()));
  topology.migrating.clear();
  topology.importing.clear();
  topology.make_replica(topology.myself(), &primary);
  failover_.reset();
  messenger_.announce_to_all();
}

void Bus::reset(bool is_hard) {
  Topology& topology = context_.topology;
  Node& myself = topology.myself();
  // A replica leaves its primary's shard.
  if (is_hard || myself.is_replica()) topology.set_shard(myself, random_id(context_.random));
  topology.make_primary(myself);
  failover_.reset();
  myself.slots.for_each([&](Slot slot) { topology.assign(slot, nullptr); });
  while (topology.nodes().size() > 1) remove(*topology.nodes().back());
  context_.bans.clear();
  topology.note_change();
  if (!is_hard) return;
  topology.current_epoch = topology.last_vote_epoch = myself.config_epoch = 0;
  topology.rename(myself, random_id(context_.random));
  log::notice("After a hard reset, this is node " + myself.id);
}

// The new owner raises its epoch without a vote, so that its claim beats the old owner's.
void Bus::hand_over(Slot slot, Node& owner) {
  Topology& topology = context_.topology;
  Node& myself = topology.myself();
  const bool was_own = myself.slots.contains(slot);
  topology.assign(slot, &owner);
  disowned_.remove(slot);
  if (&owner != &myself) {
    if (was_own && myself.slot_count == 0 && context_.settings.cluster_allow_replica_migration) follow(owner);
  } else if (topology.importing.erase(slot) > 0) {
    topology.bump_epoch();
    messenger_.announce_to_all();
  }
}

}  // namespace sardine::bus
