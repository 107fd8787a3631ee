#include "replication/replication.h"

#include "commands/families.h"
#include "commands/services.h"
#include "engine/call.h"

namespace sardine {
namespace {

using State = Upstream::State;

Replication& replication(Call& c) { return *c.services->replication; }

void replicaof(Call& c) {
  if (c.settings().cluster_enabled) return c.fail("ERR REPLICAOF not allowed in cluster mode.");
  const Bytes host = c.args.next();
  const Bytes port = c.args.next();
  if (replication(c).failover()) return c.fail("ERR REPLICAOF not allowed while failing over.");
  if (c.session.kind == ClientKind::kReplica || c.session.replays) {
    return c.fail("ERR Command is not valid when client is a replica.");
  }
  if (equals_ignoring_case(host, "no") && equals_ignoring_case(port, "one")) {
    replication(c).promote();
    return c.reply.ok();
  }
  const net::Endpoint primary = {std::string(host),
                                 static_cast<int>(to_integer_in(port, 0, UINT16_MAX, "ERR Invalid master port"))};
  // The host is written to the config file and to INFO, so it must not contain spaces or quotes.
  if (host.empty() || !std::ranges::all_of(host, [](char each) { return each > ' ' && each != '"' && each != '\''; })) {
    return c.fail("ERR Invalid master host");
  }
  const Upstream& upstream = replication(c).upstream();
  if (upstream.state() != State::kOff && upstream.state() != State::kStopped && upstream.primary() == primary) {
    return c.reply.status("OK Already connected to specified master");
  }
  replication(c).follow(primary);
  c.reply.ok();
}

void sync(Call& c) { replication(c).serve(c.session, std::nullopt, 0); }

void psync(Call& c) {
  const Bytes history_id = c.args.next();
  const int64_t next_offset = c.args.next_integer();
  if (c.args.take("failover")) {
    if (c.settings().cluster_enabled) return c.fail("ERR PSYNC FAILOVER is not allowed in cluster mode");
    if (!replication(c).is_replica()) return c.fail("ERR PSYNC FAILOVER can't be sent to a master.");
    if (history_id != replication(c).history().id) {
      return c.fail("ERR PSYNC FAILOVER replid must match my replid.");
    }
    replication(c).promote();
  }
  replication(c).serve(c.session, history_id, next_offset);
}

void take_acknowledgement(Call& c) {
  if (c.session.kind != ClientKind::kReplica) return;
  Replica& replica = replication(c).downstream().record_of(c.session);
  const auto next_offset = [&] { return static_cast<uint64_t>(std::max<int64_t>(0, c.args.next_integer())); };
  replica.acknowledged = std::max(replica.acknowledged.value_or(0), next_offset());
  if (c.args.take("fack", 1)) replica.synced = std::max(replica.synced.value_or(0), next_offset());
  replica.heard_us = c.keyspace.clock.steady_us();
}

void take_introduction(Replica& replica, Bytes option, Bytes value) {
  const std::string name = lowercase(option);
  if (name == "listening-port") {
    replica.port = to_integer_in(value, 0, UINT16_MAX);
  } else if (name == "ip-address") {
    constexpr size_t kMaxAddressBytes = 255;
    const auto suits_info = [](char each) { return each > ' ' && each != ',' && each != '='; };
    if (value.size() > kMaxAddressBytes || !std::ranges::all_of(value, suits_info)) {
      throw CommandError("ERR REPLCONF ip-address is not an address");
    }
    replica.address = value;
  } else if (name == "capa") {
    replica.knows_new_ids = replica.knows_new_ids || equals_ignoring_case(value, "psync2");
    // Redis does not give its version, but no Redis without field TTLs has this.
    const bool is_redis_8 = equals_ignoring_case(value, "rdb-channel-repl");
    if (is_redis_8) replica.field_deadline_version = rdb::kFieldDeadlineVersion;
    if (is_redis_8 || equals_ignoring_case(value, "sardine-streams")) replica.has_newer_streams = true;
  } else if (name == "version") {
    constexpr int64_t kFirstValkeyWithFieldDeadlines = 9;
    const auto major_version = parse_integer(value.substr(0, value.find('.')));
    if (major_version >= kFirstValkeyWithFieldDeadlines) replica.field_deadline_version = rdb::kValkeyVersion;
  } else if (name == "rdb-only") {
    replica.wants_only_snapshot = to_integer_in(value, 0, 1) == 1;
  } else {
    throw CommandError(fmt::format("ERR Unrecognized REPLCONF option: {}", option.substr(0, 128)));
  }
}

void replconf(Call& c) {
  if (c.args.size() % 2 != 0) return c.fail(kSyntaxError);
  // Neither ACK nor GETACK has a reply.
  if (c.args.take("ack")) return take_acknowledgement(c);
  if (c.args.take("getack")) {
    if (c.session.kind == ClientKind::kPrimary) replication(c).upstream().acknowledge_soon();
    return;
  }
  while (!c.args.empty()) {
    const Words pair = c.args.next(2);
    take_introduction(replication(c).downstream().record_of(c.session), pair[0], pair[1]);
  }
  c.reply.ok();
}

Bytes link_state_name(const Upstream& upstream) {
  if (upstream.state() == State::kStreaming) return "connected";
  const bool is_syncing = upstream.state() == State::kLoading ||
                          (upstream.handshake() != nullptr && upstream.handshake()->is_downloading());
  if (is_syncing) return "sync";
  return upstream.state() == State::kHandshaking ? "handshake" : "connect";
}

void role(Call& c) {
  const Upstream& upstream = replication(c).upstream();
  if (replication(c).is_replica()) {
    const bool is_up = upstream.state() == State::kStreaming;
    c.reply.array(5);
    c.reply.bulk("slave");
    c.reply.bulk(upstream.primary().host);
    c.reply.integer(upstream.primary().port);
    c.reply.bulk(link_state_name(upstream));
    c.reply.integer(is_up ? static_cast<int64_t>(replication(c).offset()) : -1);
    return;
  }
  c.reply.array(3);
  c.reply.bulk("master");
  c.reply.count(replication(c).offset());
  const size_t mark = c.reply.mark();
  c.reply.array_at(mark, replication(c).downstream().count_online([&](const Replica& replica) {
    c.reply.array(3);
    for (const std::string& word :
         {replica.address, std::to_string(replica.port), std::to_string(replica.acknowledged.value_or(0))}) {
      c.reply.bulk(word);
    }
    return true;
  }));
}

Replication::Failover parse_failover(Call& c) {
  Replication::Failover failover;
  while (!c.args.empty()) {
    if (failover.deadline_us == INT64_MAX && c.args.take("timeout", 1)) {
      const int64_t timeout_ms = c.args.next_integer();
      if (timeout_ms <= 0) throw CommandError("ERR FAILOVER timeout must be greater than 0");
      failover.deadline_us = c.keyspace.clock.steady_us() + std::min<int64_t>(timeout_ms, INT32_MAX) * 1000;
    } else if (!failover.target && c.args.take("to", 2)) {
      failover.target = {std::string(c.args.next()),
                         static_cast<int>(std::clamp<int64_t>(c.args.next_integer(), 0, UINT16_MAX))};
    } else if (failover.is_forced || !c.args.take_flag("force", failover.is_forced)) {
      throw_syntax_error();
    }
  }
  return failover;
}

void failover(Call& c) {
  if (c.settings().cluster_enabled)
    return c.fail("ERR FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead.");
  if (c.args.size() == 1 && c.args.take("abort")) {
    if (!replication(c).failover()) return c.fail("ERR No failover in progress.");
    replication(c).abort_failover("FAILOVER ABORT");
    return c.reply.ok();
  }
  const Replication::Failover wanted = parse_failover(c);
  const auto is_target = [&](const Replica& replica) {
    return !wanted.target || wanted.target == net::Endpoint{replica.address, static_cast<int>(replica.port)};
  };
  const Downstream& replicas = replication(c).downstream();
  if (replication(c).failover()) return c.fail("ERR FAILOVER already in progress.");
  if (replication(c).is_replica()) return c.fail("ERR FAILOVER is not valid when server is a replica.");
  if (replicas.count_online([](const Replica&) { return true; }) == 0) {
    return c.fail("ERR FAILOVER requires connected replicas.");
  }
  if (wanted.is_forced && (wanted.deadline_us == INT64_MAX || !wanted.target)) {
    return c.fail("ERR FAILOVER with force option requires both a timeout and target HOST and IP.");
  }
  if (replicas.count_online(is_target) == 0) return c.fail("ERR FAILOVER target HOST and PORT is not a replica.");
  replication(c).begin_failover(wanted);
  c.reply.ok();
}

constexpr CommandFlags kAdminFlags = kAdmin | kNoScript;

// clang-format off
constexpr Command kCommands[] = {
    {.name = "replicaof", .run = replicaof, .arity = 3, .flags = kAdminFlags | kStale,
     .doc = {"(host port | NO ONE)", "Makes this server a replica of another, or a primary."}},
    {.name = "slaveof", .run = replicaof, .arity = 3, .flags = kAdminFlags | kStale,
     .doc = {"(host port | NO ONE)", "An old name for REPLICAOF."}},
    {.name = "role", .run = role, .arity = 1,
     .flags = kNoScript | kLoading | kStale | kFast | kAclAdmin | kAclDangerous,
     .doc = {"", "Says whether this is a primary or a replica, and of whom."}},
    {.name = "failover", .run = failover, .arity = -1, .flags = kAdminFlags | kStale,
     .doc = {"[TO host port [FORCE]] [ABORT] [TIMEOUT ms]", "Changes places with a replica, and loses no write."}},
    {.name = "psync", .run = psync, .arity = -3, .flags = kAdminFlags | kNoMulti,
     .doc = {"history-id offset", "For replicas: asks for the stream of writes from an offset."}},
    {.name = "sync", .run = sync, .arity = 1, .flags = kAdminFlags | kNoMulti,
     .doc = {"", "For replicas: asks for a snapshot, and then the stream of writes."}},
    {.name = "replconf", .run = replconf, .arity = -1, .flags = kAdminFlags | kLoading | kStale | kAllowBusy,
     .doc = {"[option value]...", "For replicas: describes one, or says how far it has got."}},
};
// clang-format on

}  // namespace

CommandFamily replication_commands() { return {"server", kCommands}; }

}  // namespace sardine
