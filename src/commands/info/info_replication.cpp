#include "commands/info/info.h"
#include "commands/services.h"
#include "replication/replication.h"

namespace sardine {
namespace {

using State = Upstream::State;

void write_link(Replication& replication, const Settings& settings, InfoText& out) {
  const Upstream& link = replication.upstream();
  const bool is_up = link.state() == State::kStreaming;
  const bool is_downloading = link.handshake() != nullptr && link.handshake()->is_downloading();
  out.field("master_host", link.primary().host);
  out.field("master_port", link.primary().port);
  out.field("master_link_status", is_up ? "up" : "down");
  out.field("master_last_io_seconds_ago", link.seconds_since_heard().value_or(-1));
  out.field("master_sync_in_progress", int{is_downloading || link.state() == State::kLoading});
  if (is_downloading) out.field("master_sync_read_bytes", link.handshake()->downloaded_bytes());
  out.field("slave_read_repl_offset", replication.offset());
  out.field("slave_repl_offset", replication.offset());
  if (!is_up) out.field("master_link_down_since_seconds", link.seconds_down().value_or(-1));
  if (!link.error().empty()) out.field("master_link_error", link.error());
  // Sentinel never promotes a replica whose priority is 0.
  out.field("slave_priority", link.is_unfit() ? 0 : settings.replica_priority);
  out.field("slave_read_only", int{settings.replica_read_only});
  out.field("replica_announced", int{settings.replica_announced});
}

Bytes state_name(Replica::State state) {
  if (state == Replica::State::kOnline) return "online";
  return state == Replica::State::kReceivingSnapshot ? "send_bulk" : "wait_bgsave";
}

Bytes failover_state_name(Replication& replication) {
  const auto& failover = replication.failover();
  if (!failover) return "no-failover";
  return failover->has_switched ? "failover-in-progress" : "waiting-for-sync";
}

void write_replicas(const Call& c, Replication& replication, InfoText& out) {
  std::vector<std::string> lines;
  const int64_t now_us = c.keyspace.clock.steady_us();
  replication.downstream().for_each([&](const Replica& replica) {
    const Bytes state = state_name(replica.state);
    lines.push_back(fmt::format("ip={},port={},state={},offset={},lag={}", replica.address, replica.port, state,
                                replica.acknowledged.value_or(0), (now_us - replica.heard_us) / kSecondUs));
  });
  out.field("connected_slaves", lines.size());
  if (c.settings().min_replicas_to_write > 0) out.field("min_slaves_good_slaves", replication.good_replica_count());
  for (size_t i = 0; i < lines.size(); ++i) out.field(fmt::format("slave{}", i), lines[i]);
}

}  // namespace

void write_replication_info(const Call& c, InfoText& out) {
  Replication& replication = *c.services->replication;
  const History& history = replication.history();
  const Backlog* backlog = replication.backlog();
  out.field("role", replication.is_replica() ? "slave" : "master");
  if (replication.is_replica()) write_link(replication, c.settings(), out);
  write_replicas(c, replication, out);
  out.field("master_failover_state", failover_state_name(replication));
  out.field("master_replid", history.id);
  out.field("master_replid2", history.earlier_id.empty() ? std::string(history.id.size(), '0') : history.earlier_id);
  out.field("master_repl_offset", replication.offset());
  out.field("second_repl_offset", history.earlier_end ? static_cast<int64_t>(*history.earlier_end) + 1 : -1);
  out.field("repl_backlog_active", int{backlog != nullptr});
  out.field("repl_backlog_size", c.settings().repl_backlog_size);
  out.field("repl_backlog_first_byte_offset", backlog != nullptr ? backlog->start() + 1 : 0);
  out.field("repl_backlog_histlen", backlog != nullptr ? backlog->end() - backlog->start() : 0);
}

}  // namespace sardine
