#include "replication/upstream.h"

#include <absl/cleanup/cleanup.h>

#include "base/log.h"
#include "config/tls_options.h"

namespace sardine {
namespace {

constexpr int kMostDoublings = 7;
constexpr int64_t kMaxTurnUs = 1000;
constexpr size_t kMaxKeptInputBytes = size_t{1} << 20;

}  // namespace

void Upstream::follow(net::Endpoint primary) {
  stop();
  primary_ = std::move(primary);
  state_ = State::kAwaitingRetry;
  retry_at_us_ = 0;
  failed_downloads_ = 0;
  is_unfit_ = is_unfit_ || persistence_.files().status(unfit_mark_path());
}

std::string Upstream::unfit_mark_path() const {
  return fmt::format("{}/{}.unfit", keyspace_.settings.dir, keyspace_.settings.dbfilename);
}

void Upstream::stop() {
  disconnect();
  state_ = State::kOff;
  error_.clear();
  down_since_us_.reset();
}

void Upstream::disconnect() {
  if (replayer_) keyspace_.memory.end_replay_wait();
  if (state_ == State::kStreaming) down_since_us_ = keyspace_.clock.steady_us();
  if (handshake_) abandoned_.emplace_back(std::move(handshake_))->cancel();
  if (state_ == State::kLoading) persistence_.files().remove(snapshot_path_);
  watch(false);
  database_ = stream_database();
  replayer_.reset();
  link_ = {};
  input_.release();
  parsed_bytes_ = 0;
  is_killed_ = is_stalled_ = false;
}

void Upstream::rest(Bytes reason) {
  if (reason != error_) log::warning(fmt::format("The link to the primary at {} is down: {}", primary_.text(), reason));
  error_ = reason;
  // A link that was working is tried again at once. Each download costs the primary a snapshot.
  const int64_t rest_us = kSecondUs / 2 << std::min(failed_downloads_, kMostDoublings);
  retry_at_us_ = state_ == State::kStreaming ? 0 : keyspace_.clock.steady_us() + rest_us;
  disconnect();
  state_ = State::kAwaitingRetry;
  listener_.on_failed_attempt();
}

void Upstream::give_up(Bytes reason) {
  error_ = reason;
  log::warning(
      fmt::format("Replication from {} has stopped, and this replica is unfit for promotion: {}. {} starts it again",
                  primary_.text(), reason, keyspace_.settings.cluster_enabled ? "CLUSTER REPLICATE" : "REPLICAOF"));
  disconnect();
  state_ = State::kStopped;
  is_unfit_ = true;
  try {
    persistence_.files().open(unfit_mark_path(), FileSystem::Mode::kReplace);
    persistence_.files().sync_folder(keyspace_.settings.dir);
  } catch (const std::system_error& error) {
    log::warning(fmt::format("A restart will forget that: {}", error.what()));
  }
  listener_.on_history_lost();
}

void Upstream::watch(bool watches) {
  if (is_watched_ == watches) return;
  is_watched_ = watches;
  host_.watch_primary(watches ? link_.socket->descriptor() : -1);
}

bool Upstream::poll(const Position& position) {
  abandoned_.remove_if([](const auto& handshake) { return handshake->has_ended(); });
  if (state_ == State::kOff || state_ == State::kStopped) return false;
  try {
    if ((state_ == State::kLoading || state_ == State::kStreaming) && !is_stalled_) acknowledge(position);
    if (is_reloading_) return false;
    if (engine_.is_serving_others()) {
      watch(false);
      return false;
    }
    if (state_ == State::kAwaitingRetry && abandoned_.empty() && keyspace_.clock.steady_us() >= retry_at_us_) {
      begin_handshake(position);
    }
    if (state_ == State::kHandshaking && handshake_->has_ended()) end_handshake();
    if (state_ == State::kLoading && host_.request_long_turn()) load_snapshot();
    return state_ == State::kStreaming && stream();
  } catch (const Replayer::Error& error) {
    give_up(error.what());
  } catch (const std::runtime_error& error) {
    // The load must end first, and the link's next use then fails again.
    if (!is_reloading_ && !engine_.is_serving_others()) rest(error.what());
  }
  return false;
}

void Upstream::begin_handshake(const Position& position) {
  const Settings& settings = keyspace_.settings;
  const int64_t own_port = settings.tls_replication && settings.tls_port != 0 ? settings.tls_port : settings.port;
  snapshot_path_ = fmt::format("{}/temp-received-{}.rdb", settings.dir, own_port);
  Handshake::Request request = {
      .primary = primary_,
      .source_host = settings.bind_source_addr,
      .checks_host_name = config::checks_host_name(settings),
      .timeout_ms = static_cast<int>(std::min<int64_t>(settings.repl_timeout * 1000, INT32_MAX)),
      .user = settings.masteruser,
      .password = settings.masterauth,
      // Valkey sends field deadlines only to a replica that claims its version 9.
      .introductions = {{"listening-port",
                         std::to_string(settings.replica_announce_port != 0 ? settings.replica_announce_port
                                                                            : own_port)},
                        {"capa", "eof"},
                        {"capa", "psync2"},
                        {"capa", "sardine-streams"},
                        {"version", "9.0.0"}},
      .psync = {"PSYNC", "?", "-1"},
      .snapshot_path = snapshot_path_};
  if (!settings.replica_announce_ip.empty()) {
    request.introductions.emplace_back("ip-address", settings.replica_announce_ip);
  }
  if (position.history != nullptr) request.psync = {"PSYNC", position.history->id, std::to_string(backlog_.end() + 1)};
  if (position.asks_for_failover) request.psync.emplace_back("FAILOVER");
  if (settings.tls_replication) {
    request.tls.emplace(net::TlsContext::Side::kClient, config::tls_options(settings, net::TlsContext::Side::kClient));
  }
  handshake_ = std::make_unique<Handshake>(persistence_.files(), std::move(request));
  state_ = State::kHandshaking;
}

void Upstream::end_handshake() {
  failed_downloads_ += handshake_->is_downloading() ? 1 : 0;
  {
    const std::unique_ptr<Handshake> ended = std::move(handshake_);
    link_ = ended->take();
  }
  failed_downloads_ = 0;
  state_ = State::kLoading;
  if (link_.snapshot_offset) return;
  log::notice(fmt::format("Going on from offset {} of the primary at {}", backlog_.end(), primary_.text()));
  listener_.on_resumed(link_.history_id);
  begin_streaming();
}

void Upstream::load_snapshot() {
  log::notice("Loading a snapshot from the primary at " + primary_.text());
  count_input(persistence_.files().status(snapshot_path_).value_or(FileStatus{}).size);
  listener_.on_history_lost();
  is_reloading_ = true;
  const absl::Cleanup done = [&, path = snapshot_path_] {
    is_reloading_ = false;
    persistence_.files().remove(path);
  };
  rdb::Reader::AuxiliaryFields notes;
  try {
    notes = persistence_.reload(snapshot_path_, Persistence::Source::kPrimary);
  } catch (const Persistence::Stopping&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw Replayer::Error(error.what());
  }
  const auto database = static_cast<size_t>(parse_integer(notes["repl-stream-db"]).value_or(0));
  database_ = database < keyspace_.databases.size() ? database : 0;
  listener_.on_loaded(link_.history_id, *link_.snapshot_offset);
  log::notice("In sync with the primary at " + primary_.text());
  begin_streaming();
}

void Upstream::begin_streaming() {
  replayer_ = std::make_unique<Replayer>(engine_, keyspace_);
  Session& session = replayer_->session();
  session.link = this;
  session.kind = ClientKind::kPrimary;
  session.database = database_;
  engine_.attach(session);
  session.authenticated = true;
  input_.append(link_.stream_start);
  state_ = State::kStreaming;
  if (is_unfit_) {
    is_unfit_ = false;
    persistence_.files().remove(unfit_mark_path());
  }
  error_.clear();
  down_since_us_.reset();
  heard_us_ = keyspace_.clock.steady_us();
  is_readable_ = true;
  acknowledge_soon();
  listener_.on_applied();
}

// Reads and applies for only a short time, so that clients get their turn.
bool Upstream::stream() {
  if (is_killed_) throw net::Error("it was closed by CLIENT KILL");
  if (replayer_->session().closing) return false;
  const int64_t now_us = keyspace_.clock.steady_us();
  // What the log cannot take would pile up in memory.
  const LogFile* log = persistence_.log().file();
  is_stalled_ = log != nullptr && !log->error().empty();
  error_ = is_stalled_ ? fmt::format("its own log cannot be written: {}", log->error()) : "";
  const bool can_take_more = (log == nullptr || log->unwritten_bytes() == 0) && apply();
  watch(can_take_more);
  if (!can_take_more) heard_us_ = now_us;
  bool reads_on = can_take_more && is_readable_;
  if (can_take_more) is_readable_ = false;
  while (reads_on && link_.socket->receive(input_)) {
    heard_us_ = now_us;
    reads_on = apply() && !replayer_->session().closing && keyspace_.clock.steady_us() < now_us + kMaxTurnUs;
  }
  if (now_us - heard_us_ > keyspace_.settings.repl_timeout * kSecondUs) {
    throw net::Error("it has been silent for longer than repl-timeout");
  }
  return (next_acknowledgement_us_ == 0 && !is_stalled_) || keyspace_.memory.is_replay_waiting();
}

void Upstream::count_input(uint64_t bytes) {
  clients_.stats.total_net_input_bytes += bytes;
  keyspace_.housekeeper.note_input(bytes);
  clients_.stats.total_net_repl_input_bytes += bytes;
}

// Returns false if the stream is held back.
bool Upstream::apply() {
  Session& session = replayer_->session();
  session.held = false;
  const uint64_t start = replayer_->applied_offset();
  while (!session.held && !session.closing) {
    const size_t used = replayer_->run_some(input_.view().substr(parsed_bytes_));
    parsed_bytes_ += used;
    if (used == 0) break;
  }
  if (const size_t applied = replayer_->applied_offset() - start; applied > 0) {
    for_each_window(input_.view().substr(0, applied), [&](Bytes window) { backlog_.take(window); });
    count_input(applied);
    input_.splice(0, applied, {});
    parsed_bytes_ -= applied;
    session.active_ms = keyspace_.now.recent_ms();
    listener_.on_applied();
    engine_.run_housekeeping_if_overdue();
  }
  if (session.held && !keyspace_.is_dropping_slots() && keyspace_.memory.pace_replay() == MemoryLimit::Pace::kFull) {
    throw Replayer::Error(kTooLargeForReplica);
  }
  input_.drop_resident_pages();
  if (session.transaction) session.transaction->drop_resident_pages();
  if (input_.empty() && (input_.is_on_disk() || input_.capacity() > kMaxKeptInputBytes)) input_.release();
  return !session.held;
}

void Upstream::acknowledge(const Position& position) try {
  const int64_t now_us = keyspace_.clock.steady_us();
  if (now_us < next_acknowledgement_us_ &&
      (state_ == State::kLoading || position.synced_offset == acknowledged_as_synced_ || !primary_waits_)) {
    return link_.socket->flush();
  }
  next_acknowledgement_us_ = now_us + kSecondUs;
  if (state_ == State::kLoading) return link_.socket->send("\n");
  // What is acknowledged should survive this process.
  persistence_.commit();
  acknowledged_as_synced_ = position.synced_offset;
  primary_waits_ = primary_waits_ && position.synced_offset && position.synced_offset != backlog_.end();
  resp::Writer out;
  out.array(position.synced_offset ? 5 : 3);
  for (const Bytes word : {Bytes("REPLCONF"), Bytes("ACK")}) out.bulk(word);
  out.bulk(std::to_string(backlog_.end()));
  if (position.synced_offset) {
    out.bulk("FACK");
    out.bulk(std::to_string(*position.synced_offset));
  }
  link_.socket->send(out.buffer().view());
} catch (const net::Error&) {
  // The primary's last writes may still be there to read. After them, reading fails too.
  is_readable_ = true;
}

std::optional<int64_t> Upstream::seconds_since_heard() const {
  return state_ == State::kStreaming ? std::optional((keyspace_.clock.steady_us() - heard_us_) / kSecondUs)
                                     : std::nullopt;
}

std::optional<int64_t> Upstream::seconds_down() const {
  return down_since_us_ ? std::optional((keyspace_.clock.steady_us() - *down_since_us_) / kSecondUs) : std::nullopt;
}

LinkReport Upstream::report() {
  return {.address = primary_.text(),
          .descriptor = is_killed_ || !link_.socket ? -1 : link_.socket->descriptor(),
          .pending_input_bytes = input_.size(),
          .memory_bytes = input_.capacity()};
}

}  // namespace sardine
