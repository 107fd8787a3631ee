// This part of the bus takes in messages, and learns from them which nodes there are.
#include <fmt/core.h>

#include "base/log.h"
#include "bus/bus.h"

namespace sardine::bus {
namespace {

// Other nodes' clocks may be this far ahead.
constexpr int64_t kMaxClockLeadMs = 500;
constexpr uint64_t kMaxBanSeconds = 86'400;

NodeAddress sender_address(const Link& link, const Message& message) {
  NodeAddress address = message.address;
  if (address.ip.empty()) address.ip = link.peer_ip;
  return address;
}

}  // namespace

void Bus::on_received(LinkId id, Bytes bytes) {
  Link* link = links_.find(id);
  if (link == nullptr) return;
  links_.receive(*link, bytes, [&](const Message& message) { on_message(*link, message); });
  react();
}

void Bus::on_message(Link& link, const Message& message) {
  Topology& topology = context_.topology;
  Node& myself = topology.myself();
  Node* sender = link.is_inbound ? topology.find(message.sender) : identify(link, message);
  if (link.is_closed) return;
  if (sender == &myself || (sender != nullptr && sender->is_in_handshake)) sender = nullptr;
  if (sender != nullptr) {
    if (link.node == nullptr) links_.attach(link, *sender);
    sender->heard_ms = context_.now_ms();
    sender->offset = message.offset;
    sender->takes_extensions = message.takes_extensions;
    if (const uint64_t epoch = std::max(message.current_epoch, message.claim.epoch); epoch > topology.current_epoch) {
      topology.current_epoch = epoch;
      topology.note_change();
    }
  }

  if (link.is_inbound && (message.type == MessageType::kPing || message.type == MessageType::kMeet)) {
    // A node learns its own address from those that reach it.
    const bool is_meet = message.type == MessageType::kMeet;
    if ((is_meet || myself.address.ip.empty()) && announced_ip_.empty() && myself.address.ip != link.own_ip) {
      myself.address.ip = link.own_ip;
      topology.note_change();
    }
    if (is_meet && topology.find(message.sender) == nullptr) begin_handshake(sender_address(link, message), false);
    messenger_.answer(link, message);
  }
  if (sender == nullptr) return;

  if (message.is_heartbeat()) {
    on_heartbeat(link, *sender, message);
  } else if (message.type == MessageType::kPublish || message.type == MessageType::kShardPublish) {
    context_.server.deliver(message.channel, message.payload, message.type == MessageType::kShardPublish);
  } else if (Node* subject = topology.find(message.subject); subject != nullptr && subject != &myself) {
    if (message.type == MessageType::kFail) {
      detector_.mark_failed(*subject);
    } else if (message.subject_claim->epoch > subject->config_epoch) {
      take_claim(*subject, *message.subject_claim);
    }
  }
  failover_.on_message(*sender, message);
}

Node* Bus::identify(Link& link, const Message& message) {
  Topology& topology = context_.topology;
  Node& node = *link.node;
  if (!node.is_in_handshake) {
    if (node.id == message.sender) return &node;
    log::notice(fmt::format("Node {} has lost its address, at which {} now answers", node.label(), message.sender));
    node.has_no_address = true;
    node.address = {};
    // It can no longer be pinged, but must still come to be suspected.
    if (node.ping_sent_ms == 0) node.ping_sent_ms = context_.now_ms();
    links_.close(&link);
    topology.note_change();
    return nullptr;
  }
  if (Node* known = topology.find(message.sender)) {
    NodeAddress address = message.address;
    if (address.ip.empty()) address.ip = node.address.ip;
    if (!topology.is_myself(*known) && known != &node) move_node(*known, address);
    remove(node);
    return nullptr;
  }
  topology.rename(node, message.sender);
  node.is_in_handshake = node.must_meet = false;
  // The ports that an administrator gave may not be those that the node announces to clients.
  node.address.plain_port = message.address.plain_port;
  node.address.tls_port = message.address.tls_port;
  return &node;
}

void Bus::on_heartbeat(Link& link, Node& sender, const Message& message) {
  if (const bool never = (message.flags & kNeverFailsOver) != 0; never != sender.never_fails_over) {
    sender.never_fails_over = never;
    context_.topology.note_change();
  }
  if (link.is_inbound) {
    move_node(sender, sender_address(link, message));
  } else if (message.type == MessageType::kPong) {
    detector_.note_answer(sender);
  }
  take_role(sender, message);
  for (const Gossip& gossip : message.gossip) take_gossip(sender, gossip);
  if (message.extensions) take_extensions(sender, *message.extensions);
}

void Bus::move_node(Node& node, const NodeAddress& address) {
  if (node.address == address) return;
  log::notice(fmt::format("Node {} is now at {} port {}", node.label(), address.ip,
                          address.client_port(context_.settings.tls_cluster)));
  if (node.address.ip != address.ip || node.address.bus_port != address.bus_port) links_.close(node.outbound);
  node.address = address;
  node.has_no_address = false;
  context_.topology.note_change();
}

void Bus::take_gossip(const Node& sender, const Gossip& gossip) {
  Topology& topology = context_.topology;
  const bool has_address = (gossip.flags & kHasNoAddress) == 0 && !gossip.address.ip.empty();
  Node* node = topology.find(gossip.id);
  if (node == nullptr) {
    if (!has_address || is_banned(gossip.id)) return;
    node = &topology.add(gossip.id);
    node->address = gossip.address;
    if ((gossip.flags & kIsPrimary) != 0) topology.make_primary(*node);
    if ((gossip.flags & kIsReplica) != 0) topology.make_replica(*node, nullptr);
    return;
  }
  if (topology.is_myself(*node)) return;
  const bool is_suspected = (gossip.flags & (kIsSuspected | kHasFailed)) != 0;
  detector_.note_opinion(sender, *node, is_suspected);
  if (is_suspected) return;
  // A node that others have heard from need not be pinged so soon.
  const int64_t pong_ms = int64_t{gossip.pong_received_s} * 1000 - context_.clock_skew_ms();
  if (node->ping_sent_ms == 0 && pong_ms <= context_.now_ms() + kMaxClockLeadMs &&
      detector_.count_reports(*node) == 0) {
    node->pong_received_ms = std::max(node->pong_received_ms, pong_ms);
  }
  if (node->health != Health::kOk && has_address) move_node(*node, gossip.address);
}

void Bus::take_extensions(Node& sender, const Extensions& extensions) {
  Topology& topology = context_.topology;
  if (sender.host_name != extensions.host_name || sender.name != extensions.node_name) {
    sender.host_name = extensions.host_name;
    sender.name = extensions.node_name;
    topology.note_change();
  }
  if (sender.primary == nullptr && !extensions.shard_id.empty()) topology.set_shard(sender, extensions.shard_id);
  for (const Ban& ban : extensions.bans) {
    Node* node = topology.find(ban.id);
    if (node == nullptr || node == &sender || topology.is_myself(*node) || node == topology.myself().primary) continue;
    forget(*node);
    context_.bans[ban.id] = context_.now_ms() + static_cast<int64_t>(std::min(ban.seconds, kMaxBanSeconds)) * 1000;
  }
}

}  // namespace sardine::bus
