// This file has the table of CLUSTER, and the subcommands that change who is in the Cluster and in which role.
#include "commands/cluster/cluster.h"

#include <arpa/inet.h>

#include "commands/common/help.h"
#include "commands/families.h"

namespace sardine {
namespace cluster {

Member& member_of(Call& c) {
  if (c.services == nullptr || !c.services->member)
    throw CommandError("ERR This instance has cluster support disabled");
  return *c.services->member;
}

bus::Node& next_node(Call& c, Bytes complaint) {
  const Bytes id = c.args.next();
  bus::Node* node = member_of(c).topology().find(id);
  if (node == nullptr) throw CommandError(fmt::format("ERR {} {}", complaint, quotable(id)));
  return *node;
}

namespace {

// Returns the address in its usual spelling, or nothing if it is not an IPv4 or IPv6 address.
std::optional<std::string> normalize_ip(Bytes text) {
  const int family = text.find(':') == Bytes::npos ? AF_INET : AF_INET6;
  in6_addr binary{};
  std::array<char, INET6_ADDRSTRLEN> usual{};
  if (inet_pton(family, std::string(text).c_str(), &binary) != 1) return std::nullopt;
  return inet_ntop(family, &binary, usual.data(), usual.size());
}

void meet(Call& c) {
  Member& member = member_of(c);
  expect_at_most(c, 3);
  const std::optional<std::string> ip = normalize_ip(c.args.next());
  const auto next_port = [&](Bytes kind) {
    const Bytes word = c.args.next();
    const std::optional<int64_t> port = parse_integer(word);
    if (!port) throw CommandError(fmt::format("ERR Invalid {} port specified: {}", kind, quotable(word)));
    return std::clamp<int64_t>(*port, 0, UINT16_MAX + 1);
  };
  const int64_t port = next_port("base");
  const int64_t bus_port = c.args.empty() ? port + bus::kBusPortOffset : next_port("bus");
  if (!ip || std::min(port, bus_port) == 0 || std::max(port, bus_port) > UINT16_MAX) {
    return c.fail(fmt::format("ERR Invalid node address specified: {}:{}", quotable(c.request[2]), c.request[3]));
  }
  bus::NodeAddress address = {.ip = *ip, .bus_port = static_cast<uint16_t>(bus_port)};
  address.set_ports(c.settings().tls_cluster, static_cast<uint16_t>(port), 0);
  member.bus().meet(address);
  c.reply.ok();
}

void forget(Call& c) {
  Member& member = member_of(c);
  // Gossip may have brought the news first.
  if (member.bus().is_banned(c.args.peek()) && member.topology().find(c.args.peek()) == nullptr) return c.reply.ok();
  bus::Node& node = next_node(c);
  if (member.topology().is_myself(node)) return c.fail("ERR I tried hard but I can't forget myself...");
  if (&node == member.topology().myself().primary) return c.fail("ERR Can't forget my master!");
  member.bus().forget(node);
  member.reconcile();
  c.reply.ok();
}

void replicate(Call& c) {
  Member& member = member_of(c);
  const bus::Node& myself = member.topology().myself();
  bus::Node& primary = next_node(c);
  if (&primary == &myself) return c.fail("ERR Can't replicate myself");
  if (!primary.is_primary()) return c.fail("ERR I can only replicate a master, not a replica.");
  if (myself.is_primary() && (myself.slot_count > 0 || c.db.size() > 0)) {
    return c.fail("ERR To set a master the node must be empty and without assigned slots.");
  }
  member.bus().follow(primary);
  member.reconcile();
  member.retry_replication();
  c.reply.ok();
}

void failover(Call& c) {
  using enum bus::Failover::Mode;
  Member& member = member_of(c);
  expect_at_most(c, 1);
  bus::Failover::Mode mode = kOrderly;
  if (c.args.take("force")) mode = kForce;
  if (c.args.take("takeover")) mode = kTakeover;
  if (!c.args.empty()) return c.fail(kSyntaxError);
  const bus::Node* primary = member.topology().myself().primary;
  if (primary == nullptr) return c.fail("ERR You should send CLUSTER FAILOVER to a replica");
  if (mode == kOrderly && (primary->health == bus::Health::kFailed || primary->outbound == nullptr)) {
    return c.fail("ERR Master is down or failed, please use CLUSTER FAILOVER FORCE");
  }
  member.bus().failover().begin_manual(mode);
  member.reconcile();
  c.reply.ok();
}

void reset(Call& c) {
  Member& member = member_of(c);
  expect_at_most(c, 1);
  const bool is_hard = c.args.take("hard");
  if (!is_hard) c.args.take("soft");
  if (!c.args.empty()) return c.fail(kSyntaxError);
  const bool was_replica = member.topology().myself().is_replica();
  if (!was_replica && c.db.size() > 0)
    return c.fail("ERR CLUSTER RESET can't be called with master nodes containing keys");
  member.bus().reset(is_hard);
  member.reconcile();
  if (was_replica) {
    c.db.flush();
    c.effect({"FLUSHALL"});
  }
  c.reply.ok();
}

void set_config_epoch(Call& c) {
  bus::Topology& topology = member_of(c).topology();
  const int64_t epoch = to_integer(c.args.next());
  if (epoch < 0 || epoch > INT64_MAX / 4) return c.fail(fmt::format("ERR Invalid config epoch specified: {}", epoch));
  if (topology.nodes().size() > 1) {
    return c.fail("ERR The user can assign a config epoch only when the node does not know any other node.");
  }
  if (topology.myself().config_epoch != 0) return c.fail("ERR Node config epoch is already non-zero");
  topology.myself().config_epoch = static_cast<uint64_t>(epoch);
  topology.current_epoch = std::max(topology.current_epoch, topology.myself().config_epoch);
  topology.note_change();
  c.reply.ok();
}

void bumpepoch(Call& c) {
  bus::Topology& topology = member_of(c).topology();
  const Bytes outcome = topology.bump_epoch() ? "BUMPED" : "STILL";
  c.reply.status(fmt::format("{} {}", outcome, topology.myself().config_epoch));
}

void saveconfig(Call& c) {
  Member& member = member_of(c);
  if (!member.bus().saver().save(bus::Durability::kSynced)) {
    return c.fail("ERR error saving the cluster node config: " + member.config_file().error());
  }
  c.reply.ok();
}

void count_failure_reports(Call& c) { c.reply.count(member_of(c).bus().detector().count_reports(next_node(c))); }

void myid(Call& c) { c.reply.bulk(member_of(c).topology().myself().id); }

void myshardid(Call& c) { c.reply.bulk(member_of(c).topology().myself().shard_id); }

void keyslot(Call& c) {
  member_of(c);
  c.reply.count(slot_of(c.args.next()));
}

void cluster_help(Call& c) {
  member_of(c);
  help(c);
}

void asking(Call& c) {
  member_of(c);
  c.session.is_asking = true;
  c.reply.ok();
}

template <bool reads>
void read_from_replica(Call& c) {
  if (!c.session.follows_redirects) member_of(c);
  c.session.reads_from_replica = reads;
  c.reply.ok();
}

constexpr CommandFlags kOfConnection = kLoading | kStale | kFast | kAclConnection;
constexpr CommandFlags kReconfigures = kAdmin | kStale | kNoAsyncLoading;

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "cluster|addslots", .run = addslots, .arity = -3, .flags = kReconfigures,
     .doc = {"slot...", "Gives this node slots that have no owner."}},
    {.name = "cluster|addslotsrange", .run = addslotsrange, .arity = -4, .flags = kReconfigures,
     .doc = {"(first last)...", "Gives this node ranges of slots that have no owner."}},
    {.name = "cluster|bumpepoch", .run = bumpepoch, .arity = 2, .flags = kReconfigures,
     .doc = {"", "Gives this node the highest config epoch, without a vote."}},
    {.name = "cluster|count-failure-reports", .run = count_failure_reports, .arity = 3, .flags = kAdmin | kStale,
     .doc = {"node-id", "Counts the other primaries that suspect a node."}},
    {.name = "cluster|countkeysinslot", .run = countkeysinslot, .arity = 3, .flags = kStale,
     .doc = {"slot", "Counts this node's keys in a slot."}},
    {.name = "cluster|delslots", .run = delslots, .arity = -3, .flags = kReconfigures,
     .doc = {"slot...", "Makes this node forget who has some slots."}},
    {.name = "cluster|delslotsrange", .run = delslotsrange, .arity = -4, .flags = kReconfigures,
     .doc = {"(first last)...", "Makes this node forget who has ranges of slots."}},
    {.name = "cluster|failover", .run = failover, .arity = -2, .flags = kReconfigures,
     .doc = {"[FORCE | TAKEOVER]", "Makes this replica take its primary's place."}},
    {.name = "cluster|flushslot", .run = flushslot, .arity = -3,
     .flags = kWrite | kAdmin | kNoAsyncLoading | kAclKeyspace,
     .doc = {"slot [ASYNC | SYNC]", "Removes this node's keys in a slot."}},
    {.name = "cluster|flushslots", .run = flushslots, .arity = 2, .flags = kReconfigures,
     .doc = {"", "Makes this node, which must be empty, give up its slots."}},
    {.name = "cluster|forget", .run = forget, .arity = 3, .flags = kReconfigures,
     .doc = {"node-id", "Removes a node from the Cluster."}},
    {.name = "cluster|getkeysinslot", .run = getkeysinslot, .arity = 4, .flags = kStale,
     .doc = {"slot count", "Returns some of this node's keys in a slot."}},
    {.name = "cluster|help", .run = cluster_help, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists these subcommands."}},
    {.name = "cluster|info", .run = info, .arity = 2, .flags = kStale,
     .doc = {"", "Reports the Cluster's state, and the bus's traffic."}},
    {.name = "cluster|keyslot", .run = keyslot, .arity = 3, .flags = kStale,
     .doc = {"key", "Returns a key's slot."}},
    {.name = "cluster|links", .run = links, .arity = 2, .flags = kStale,
     .doc = {"", "Lists this node's connections on the bus."}},
    {.name = "cluster|meet", .run = meet, .arity = -4, .flags = kReconfigures,
     .doc = {"ip port [bus-port]", "Joins this node and another into one Cluster."}},
    {.name = "cluster|migrateslots", .run = refuse_atomic_migration, .arity = -4, .flags = kReconfigures,
     .doc = {"argument...", "Fails: slots are moved with MIGRATE."}},
    {.name = "cluster|migration", .run = refuse_atomic_migration, .arity = -4, .flags = kReconfigures,
     .doc = {"argument...", "Fails: slots are moved with MIGRATE."}},
    {.name = "cluster|myid", .run = myid, .arity = 2, .flags = kStale, .doc = {"", "Returns this node's id."}},
    {.name = "cluster|myshardid", .run = myshardid, .arity = 2, .flags = kStale,
     .doc = {"", "Returns the id of this node's shard."}},
    {.name = "cluster|nodes", .run = nodes, .arity = 2, .flags = kStale,
     .doc = {"", "Describes each node in a line."}},
    {.name = "cluster|replicas", .run = replicas, .arity = 3, .flags = kAdmin | kStale,
     .doc = {"node-id", "Describes each replica of a primary in a line."}},
    {.name = "cluster|replicate", .run = replicate, .arity = 3, .flags = kReconfigures,
     .doc = {"node-id", "Makes this node a replica of a primary."}},
    {.name = "cluster|reset", .run = reset, .arity = -2, .flags = kAdmin | kNoScript | kStale,
     .doc = {"[HARD | SOFT]", "Makes this node forget the Cluster. HARD also gives it a new id."}},
    {.name = "cluster|saveconfig", .run = saveconfig, .arity = 2, .flags = kReconfigures,
     .doc = {"", "Writes nodes.conf."}},
    {.name = "cluster|set-config-epoch", .run = set_config_epoch, .arity = 3, .flags = kReconfigures,
     .doc = {"epoch", "Sets the config epoch of a new node."}},
    {.name = "cluster|setslot", .run = setslot, .arity = -4, .flags = kReconfigures,
     .doc = {"slot (IMPORTING node-id | MIGRATING node-id | NODE node-id | STABLE)",
             "Begins, ends or gives up the move of a slot."}},
    {.name = "cluster|shards", .run = shards, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists the shards, with their slots and nodes."}},
    {.name = "cluster|slaves", .run = replicas, .arity = 3, .flags = kAdmin | kStale,
     .doc = {"node-id", "An old name for REPLICAS."}},
    {.name = "cluster|slots", .run = slots, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists the ranges of slots, with the nodes that serve each."}},
    {.name = "cluster|syncslots", .run = syncslots, .arity = -3, .flags = kReconfigures,
     .doc = {"argument...", "From a primary: says how its atomic slot migration is going."}},
};

constexpr Command kCommands[] = {
    {.name = "cluster", .arity = -2, .doc = {"", "Manages a Cluster."}, .subcommands = kSubcommands},
    {.name = "asking", .run = asking, .arity = 1, .flags = kFast | kAclConnection | kSetsAsking,
     .doc = {"", "Lets the next command use a slot that this node is importing."}},
    {.name = "readonly", .run = read_from_replica<true>, .arity = 1, .flags = kOfConnection,
     .doc = {"", "In a Cluster, or after CLIENT CAPA REDIRECT, lets a replica serve this connection's reads."}},
    {.name = "readwrite", .run = read_from_replica<false>, .arity = 1, .flags = kOfConnection,
     .doc = {"", "Undoes READONLY."}},
};
// clang-format on

}  // namespace
}  // namespace cluster

CommandFamily cluster_commands() { return {"cluster", cluster::kCommands}; }

}  // namespace sardine
