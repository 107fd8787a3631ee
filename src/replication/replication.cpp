#include "replication/replication.h"

#include "base/error.h"
#include "base/log.h"
#include "config/syntax.h"

namespace sardine {
namespace {

using State = Upstream::State;

constexpr Bytes kPing = "*1\r\n$4\r\nPING\r\n";
constexpr Bytes kAskForAcknowledgement = "*3\r\n$8\r\nREPLCONF\r\n$6\r\nGETACK\r\n$1\r\n*\r\n";

}  // namespace

Replication::Replication(Engine& engine, Keyspace& keyspace, Clients& clients, Persistence& persistence, Host& host,
                         Settings& settings, SideState& side_state)
    : engine_(engine),
      keyspace_(keyspace),
      clients_(clients),
      settings_(settings),
      persistence_(persistence),
      side_state_(side_state),
      history_{History::new_id(keyspace.random)},
      backlog_(persistence.files()),
      downstream_(engine, keyspace, clients, persistence, history_, backlog_),
      upstream_(engine, keyspace, clients, persistence, host, backlog_, *this) {
  persistence.use_position([this] { return position(); });
}

void Replication::start() {
  is_started_ = true;
  if (const std::vector<std::string>& primary = keyspace_.settings.replicaof; !primary.empty()) {
    follow({primary[0], std::stoi(primary[1])});
    if (const auto& position = persistence_.load_progress().position) resume_from(*position);
  }
  update_refusals();
}

// A replica that had stopped may hold part of a write, and so needs a full sync.
void Replication::resume_from(const StreamPosition& position) {
  if (upstream_.is_unfit() || position.database >= keyspace_.databases.size()) return;
  on_loaded(position.history_id, position.offset);
  upstream_.select(position.database);
  on_applied();
}

std::optional<StreamPosition> Replication::position() const {
  if (!is_replica() || !has_stream_ || !side_state_.is_settled()) return std::nullopt;
  return StreamPosition{history_.id, backlog_.end(), upstream_.stream_database()};
}

// Pings and messages change no data, so the log may lag a little way behind them.
void Replication::on_applied() {
  constexpr uint64_t kMaxLagBytes = uint64_t{64} * 1024;
  EffectStream& log = keyspace_.effects.log;
  const auto now = position();
  if (!now || !log.is_on()) return;
  if (log.offset() == annotated_log_offset_ && now->offset < annotated_offset_ + kMaxLagBytes) return;
  log.annotate(now->annotation());
  // If the log were cut between the writes and their position, a restart would need a full sync.
  log.flush();
  annotated_log_offset_ = log.offset();
  annotated_offset_ = now->offset;
}

void Replication::stop() {
  is_started_ = false;
  upstream_.stop();
  persistence_.cancel(Persistence::Purpose::kReplica);
  downstream_.drop_all("the server is stopping");
  keyspace_.effects.replicas.send_to(nullptr);
}

bool Replication::poll() {
  if (!is_started_) return false;
  track_syncs();
  const bool has_more =
      upstream_.poll({has_stream_ ? &history_ : nullptr, synced_offset(), failover_ && failover_->has_switched});
  if (failover_ && !failover_->has_switched && !engine_.is_serving_others()) advance_failover();
  update_refusals();
  return has_more;
}

void Replication::feed_replicas() {
  if (!is_started_ || (!has_stream_ && downstream_.empty() && waits_.empty())) return;
  // A transaction that is half done must not be interrupted in the stream.
  // In a Cluster's failover, the offset that the replica waits for must be the last.
  const bool is_frozen = keyspace_.settings.cluster_enabled && clients_.pause.is_for_failover();
  if (!is_replica() && !engine_.is_serving_others() && !downstream_.empty() && !is_frozen) {
    const int64_t now_us = keyspace_.clock.steady_us();
    // A Cluster takes a replica at offset 0 to be still loading, and hides it from clients.
    if (keyspace_.settings.cluster_enabled && offset() == 0) next_ping_us_ = 0;
    if (wants_acknowledgements_) {
      wants_acknowledgements_ = false;
      send_to_replicas(kAskForAcknowledgement);
    }
    if (now_us >= next_ping_us_ && !failover_) {
      next_ping_us_ = now_us + keyspace_.settings.repl_ping_replica_period * kSecondUs;
      if (downstream_.count_online([](const Replica&) { return true; }) > 0) send_to_replicas(kPing);
    }
  }
  downstream_.poll(is_replica() ? std::optional(upstream_.stream_database()) : std::nullopt);
  downstream_.feed();
  track_syncs();
  end_waits();
}

// This goes by acknowledgements, since what has only been sent may still be lost with the connection.
bool Replication::flush_to_replicas() {
  if (!final_offset_) {
    final_offset_ = write_offset();
    if (!is_replica()) send_to_replicas(kAskForAcknowledgement);
  }
  downstream_.feed();
  return downstream_.count_online([&](const Replica& replica) {
    return (replica.used_psync ? replica.acknowledged : replica.offset) < final_offset_;
  }) > 0;
}

void Replication::send_to_replicas(Bytes command) {
  if (!has_stream_) return;
  keyspace_.effects.replicas.flush();
  if (pings_end_ != backlog_.end()) pings_start_ = backlog_.end();
  backlog_.take(command);
  pings_end_ = backlog_.end();
}

uint64_t Replication::write_offset() const { return offset() == pings_end_ ? pings_start_ : offset(); }

void Replication::update_refusals() {
  keyspace_.keeps_expired = is_replica() || clients_.pause.is_on();
  engine_.set_refusals(current_refusals());
}

Refusals Replication::current_refusals() {
  const Settings& settings = keyspace_.settings;
  Refusals refusals;
  if (!is_replica()) {
    if (settings.min_replicas_to_write > 0 && settings.min_replicas_max_lag > 0 &&
        std::cmp_less(good_replica_count(), settings.min_replicas_to_write)) {
      refusals.writes = "NOREPLICAS Not enough good replicas to write.";
    }
    return refusals;
  }
  if (redirect_to_ != settings.replicaof) {
    redirect_to_ = settings.replicaof;
    redirect_ = "REDIRECT " + config::join(redirect_to_, ":");
  }
  refusals.redirect = redirect_;
  if (settings.replica_read_only) refusals.writes = "READONLY You can't write against a read only replica.";
  if (!settings.replica_serve_stale_data && upstream_.state() != State::kStreaming) {
    refusals.all_data = "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.";
  }
  return refusals;
}

size_t Replication::good_replica_count() const {
  const int64_t now_us = keyspace_.clock.steady_us();
  return downstream_.count_online([&](const Replica& replica) {
    return (now_us - replica.heard_us) / kSecondUs <= keyspace_.settings.min_replicas_max_lag;
  });
}

void Replication::follow(const net::Endpoint& primary) {
  log::notice("Becoming a replica of " + primary.text());
  keyspace_.effects.replicas.send_to(nullptr);
  settings_.replicaof = {primary.host, std::to_string(primary.port)};
  if (!is_replica()) {
    for (const auto& [id, session] : clients_.sessions.by_id) {
      if (!session->blocked || session->closing) continue;
      engine_.unblock(*session,
                      "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)");
      session->closing = true;
    }
  }
  upstream_.follow(primary);
  update_refusals();
}

void Replication::promote() {
  if (!is_replica()) return;
  if (upstream_.state() == State::kStopped) {
    log::warning("Promoting a replica that had stopped following its primary: " + upstream_.error());
  }
  log::notice("Becoming a primary");
  upstream_.stop();
  settings_.replicaof.clear();
  // This server's replicas will reconnect, and so learn the new id.
  downstream_.drop_all("this server has been promoted");
  history_.branch(History::new_id(keyspace_.random), backlog_.end());
  if (has_stream_) keyspace_.effects.replicas.send_to(&backlog_);
  update_refusals();
}

void Replication::start_new_history() {
  on_history_lost();
  if (is_replica()) upstream_.follow(net::Endpoint(upstream_.primary()));
}

void Replication::on_history_lost() {
  downstream_.drop_all("the data has been replaced");
  keyspace_.effects.replicas.send_to(nullptr);
  history_ = {History::new_id(keyspace_.random)};
  backlog_.restart(0);
  has_stream_ = false;
  annotated_log_offset_.reset();
  marked_offset_ = synced_offset_ = pings_start_ = pings_end_ = 0;
}

void Replication::on_loaded(std::string history_id, uint64_t offset) {
  on_resumed({});
  history_ = {std::move(history_id)};
  backlog_.restart(offset);
  has_stream_ = true;
  side_state_.start_from(persistence_.load_progress().notes);
}

void Replication::on_resumed(std::string history_id) {
  if (failover_) {
    failover_.reset();
    clients_.pause.hold_writes_for_failover(false);
  }
  if (history_id.empty() || history_id == history_.id) return;
  history_.branch(std::move(history_id), backlog_.end());
  annotated_log_offset_.reset();
  downstream_.drop_all("the history has a new id");
}

void Replication::on_failed_attempt() {
  if (failover_) abort_failover("the target could not be promoted");
}

void Replication::ensure_stream() {
  if (has_stream_) return;
  has_stream_ = true;
  history_ = {History::new_id(keyspace_.random)};
  keyspace_.effects.replicas.send_to(&backlog_);
}

void Replication::serve(Session& session, std::optional<Bytes> history_id, int64_t next_offset) {
  if (session.kind == ClientKind::kReplica) return;
  if (failover_) throw CommandError("NOMASTERLINK Can't SYNC while failing over");
  if (is_replica() && upstream_.state() != State::kStreaming) {
    throw CommandError("NOMASTERLINK Can't SYNC while not connected with my master");
  }
  if (!downstream_.record_of(session).wants_only_snapshot) ensure_stream();
  if (history_id && next_offset > 0 &&
      downstream_.try_resume(session, *history_id, static_cast<uint64_t>(next_offset - 1))) {
    ++clients_.stats.sync_partial_ok;
    return;
  }
  if (history_id && history_id != "?") ++clients_.stats.sync_partial_err;
  downstream_.start_full_sync(session, history_id.has_value());
}

void Replication::track_syncs() {
  const auto synced = persistence_.synced_log_offset();
  if (!has_stream_ || synced < marked_log_offset_) return;
  const EffectStream& log = keyspace_.effects.log;
  synced_offset_ = synced == log.offset() ? offset() : marked_offset_;
  marked_log_offset_ = log.offset();
  marked_offset_ = offset();
}

std::optional<uint64_t> Replication::synced_offset() const {
  return persistence_.log().is_current() ? std::optional(synced_offset_) : std::nullopt;
}

void Replication::wake_when(Session& session, std::function<bool()> condition) {
  waits_[session.id] = std::move(condition);
  wants_acknowledgements_ = true;
}

void Replication::end_waits() {
  std::erase_if(waits_, [&](const auto& wait) {
    const auto found = clients_.sessions.by_id.find(wait.first);
    if (found == clients_.sessions.by_id.end() || !found->second->timeout_reply) return true;
    if (!wait.second()) return false;
    engine_.unblock(*found->second);
    return true;
  });
}

void Replication::begin_failover(Failover failover) {
  log::notice("FAILOVER: pausing writes until a replica has caught up");
  failover_ = std::move(failover);
  clients_.pause.hold_writes_for_failover(true);
  update_refusals();
  wants_acknowledgements_ = true;
}

void Replication::abort_failover(Bytes reason) {
  log::warning(fmt::format("FAILOVER is given up: {}", reason));
  const bool had_switched = failover_->has_switched;
  failover_.reset();
  if (had_switched) promote();
  clients_.pause.hold_writes_for_failover(false);
}

void Replication::advance_failover() {
  std::optional<net::Endpoint> chosen;
  downstream_.for_each([&](const Replica& replica) {
    const net::Endpoint endpoint = {replica.address, static_cast<int>(replica.port)};
    const bool is_wanted = failover_->target ? endpoint == failover_->target : replica.port != 0;
    if (is_wanted && replica.state == Replica::State::kOnline && replica.acknowledged == offset()) chosen = endpoint;
  });
  if (!chosen && keyspace_.clock.steady_us() >= failover_->deadline_us) {
    if (!failover_->is_forced) return abort_failover("no replica caught up in time");
    chosen = failover_->target;
  }
  if (!chosen) return;
  failover_->has_switched = true;
  follow(*chosen);
}

}  // namespace sardine
