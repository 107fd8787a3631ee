// This file has the subcommands of CLUSTER that describe the Cluster.
#include "commands/cluster/cluster.h"

namespace sardine::cluster {
namespace {

using bus::Health;
using bus::Node;

uint64_t offset_of(Member& member, const Node& node) {
  return member.topology().is_myself(node) ? member.standing().offset : node.offset;
}

// A client is shown the TLS ports if it uses TLS itself.
uint16_t port_of(const Call& c, const Node& node) { return node.address.client_port(c.session.client().uses_tls); }

// Writes a map, and counts its pairs.
class MapWriter {
 public:
  explicit MapWriter(resp::Writer& out) : out_(out), mark_(out.mark()) {}
  MapWriter(const MapWriter&) = delete;
  MapWriter& operator=(const MapWriter&) = delete;

  resp::Writer& key(Bytes name) {
    ++pairs_;
    out_.bulk(name);
    return out_;
  }
  void finish() { out_.map_at(mark_, pairs_); }

 private:
  resp::Writer& out_;
  size_t mark_;
  size_t pairs_ = 0;
};

void write_server_of_slots(Call& c, const Node& node) {
  const std::string& preferred = c.settings().cluster_preferred_endpoint_type;
  c.reply.array(4);
  if (preferred == "unknown-endpoint") {
    c.reply.null();
  } else {
    c.reply.bulk(endpoint_of(node, c.settings()));
  }
  c.reply.count(port_of(c, node));
  c.reply.bulk(node.id);
  MapWriter other_names(c.reply);
  if (preferred != "ip") other_names.key("ip").bulk(node.address.ip);
  if (preferred != "hostname" && !node.host_name.empty()) other_names.key("hostname").bulk(node.host_name);
  other_names.finish();
}

void write_shard_node(Call& c, const Node& node) {
  const uint64_t offset = offset_of(member_of(c), node);
  Bytes health = node.is_replica() && offset == 0 ? "loading" : "online";
  if (node.health == Health::kFailed) health = "fail";
  MapWriter fields(c.reply);
  fields.key("id").bulk(node.id);
  if (node.address.plain_port != 0) fields.key("port").count(node.address.plain_port);
  if (node.address.tls_port != 0) fields.key("tls-port").count(node.address.tls_port);
  fields.key("ip").bulk(node.address.ip);
  fields.key("endpoint").bulk(endpoint_of(node, c.settings()));
  if (!node.host_name.empty()) fields.key("hostname").bulk(node.host_name);
  fields.key("role").bulk(node.is_replica() ? "replica" : "master");
  fields.key("replication-offset").count(offset);
  fields.key("health").bulk(health);
  fields.finish();
}

}  // namespace

void info(Call& c) {
  bus::Bus& bus = member_of(c).bus();
  const bus::Topology& topology = bus.topology();
  std::string text;
  const auto field = [&](Bytes name, const auto& value) { text += fmt::format("{}:{}\r\n", name, value); };
  const auto count_slots = [&](Health health) {
    size_t count = 0;
    for (const Node* node : topology.nodes()) count += node->health == health ? node->slot_count : 0;
    return count;
  };
  const auto write_traffic = [&](Bytes direction, std::span<const uint64_t> counts) {
    uint64_t total = 0;
    for (size_t type = 0; type < counts.size(); ++type) {
      if (counts[type] > 0)
        field(fmt::format("cluster_stats_messages_{}_{}", bus::kMessageNames[type], direction), counts[type]);
      total += counts[type];
    }
    field(fmt::format("cluster_stats_messages_{}", direction), total);
  };
  field("cluster_state", bus.is_cluster_up() ? "ok" : "fail");
  field("cluster_slots_assigned", topology.assigned_slot_count());
  field("cluster_slots_ok", count_slots(Health::kOk));
  field("cluster_slots_pfail", count_slots(Health::kSuspected));
  field("cluster_slots_fail", count_slots(Health::kFailed));
  field("cluster_known_nodes", topology.nodes().size());
  field("cluster_size", topology.voter_count());
  field("cluster_current_epoch", topology.current_epoch);
  field("cluster_my_epoch", topology.myself().shard_primary().config_epoch);
  write_traffic("sent", bus.links().stats.sent);
  write_traffic("received", bus.links().stats.received);
  field("total_cluster_links_buffer_limit_exceeded", bus.links().stats.overflowed_links);
  c.reply.verbatim(text);
}

void nodes(Call& c) {
  const bus::Topology& topology = member_of(c).topology();
  std::string text;
  for (const Node* node : topology.nodes()) {
    text.append(bus::describe_node(topology, *node, c.session.client().uses_tls)).append("\n");
  }
  c.reply.verbatim(text);
}

void replicas(Call& c) {
  const Node& primary = next_node(c);
  if (primary.is_replica()) return c.fail("ERR The specified node is not a master");
  c.reply.array(primary.replicas.size());
  for (const Node* replica : primary.replicas) {
    c.reply.bulk(bus::describe_node(member_of(c).topology(), *replica, c.session.client().uses_tls));
  }
}

// A replica that has failed, or has yet to load its primary's data, is left out.
void slots(Call& c) {
  Member& member = member_of(c);
  const bus::Topology& topology = member.topology();
  std::vector<std::pair<SlotRange, const Node*>> ranges;
  for (const Node* node : topology.nodes()) {
    for (const SlotRange& range : node->slots.ranges()) ranges.emplace_back(range, node);
  }
  std::ranges::sort(ranges, {}, [](const auto& entry) { return entry.first.first; });
  c.reply.array(ranges.size());
  for (const auto& [range, owner] : ranges) {
    std::vector<const Node*> servers = {owner};
    for (const Node* replica : owner->replicas) {
      if (replica->health != Health::kFailed && offset_of(member, *replica) != 0) servers.push_back(replica);
    }
    c.reply.array(2 + servers.size());
    c.reply.count(range.first);
    c.reply.count(range.last);
    for (const Node* server : servers) write_server_of_slots(c, *server);
  }
}

void shards(Call& c) {
  std::map<Bytes, std::vector<const Node*>> by_shard;
  for (const Node* node : member_of(c).topology().nodes()) {
    if (!node->is_in_handshake) by_shard[node->shard_id].push_back(node);
  }
  c.reply.array(by_shard.size());
  for (auto& [id, members] : by_shard) {
    std::ranges::stable_sort(members, std::greater(), &Node::slot_count);
    const std::vector<SlotRange> ranges = members.front()->slots.ranges();
    c.reply.map(2);
    c.reply.bulk("slots");
    c.reply.array(2 * ranges.size());
    for (const auto [first, last] : ranges) {
      c.reply.count(first);
      c.reply.count(last);
    }
    c.reply.bulk("nodes");
    c.reply.array(members.size());
    for (const Node* node : members) write_shard_node(c, *node);
  }
}

void links(Call& c) {
  bus::Bus& bus = member_of(c).bus();
  const size_t mark = c.reply.mark();
  size_t count = 0;
  for (const Node* node : bus.topology().nodes()) {
    for (const bus::Link* link : {node->outbound, node->inbound}) {
      if (link == nullptr) continue;
      const size_t unsent_bytes = bus.links().unsent_bytes(*link);
      MapWriter fields(c.reply);
      fields.key("direction").bulk(link->is_inbound ? "from" : "to");
      fields.key("node").bulk(node->id);
      fields.key("create-time").integer(link->created_ms);
      fields.key("events").bulk(unsent_bytes > 0 ? "rw" : "r");
      fields.key("send-buffer-allocated").count(unsent_bytes);
      fields.key("send-buffer-used").count(unsent_bytes);
      fields.finish();
      ++count;
    }
  }
  c.reply.array_at(mark, count);
}

}  // namespace sardine::cluster
