#include "server/connection.h"

#include <fmt/core.h>

#include "persist/replies.h"

namespace sardine {
namespace {

// With this much unsent, a client's requests are still read but wait to be run: many clients send a whole pipeline
// before they read anything.
constexpr size_t kPauseAtReplyBytes = size_t{1} << 20;
// A client that is held up by the server, and not by its own unread replies, can safely be left to wait.
constexpr size_t kMaxHeldInputBytes = size_t{256} * 1024;
// One turn of the loop can run any amount of writes, so replicas are fed after this much of them too.
constexpr size_t kBytesBetweenFeeds = size_t{256} * 1024;
// This bounds how long a replica that is far behind keeps the clients waiting.
constexpr int kMaxPiecesPerFeed = 32;

}  // namespace

Connection::Connection(ConnectionContext& context)
    : context_(context),
      stream_(*this, context.keyspace.memory.buffer_budget(), session_.reply.buffer(), context.shared_input) {}

Connection* Connection::accept(ConnectionContext& context, uv_stream_t& listener) {
  Connection& connection = context.connections.emplace_back(context);
  connection.self_ = std::prev(context.connections.end());
  if (connection.stream_.accept(listener, connection.settings().tcp_keepalive)) return &connection;
  connection.close();
  return nullptr;
}

void Connection::start(const net::TlsContext* tls, IoThreads* threads) {
  session_.uses_tls = tls != nullptr;
  if (tls != nullptr) stream_.use_tls(*tls);
  if (threads != nullptr) stream_.move_to(*threads);
  session_.link = this;
  context_.engine.attach(session_);
  if (log::shows(log::Level::kVerbose)) log::verbose("Accepted " + report().address);
  update_reading();
}

void Connection::turn_away(Bytes error) {
  session_.reply.error(error);
  session_.closing = true;
  request_flush();
}

void Connection::update_reading() {
  const bool has_enough_waiting = session_.held && stream_.input().size() > kMaxHeldInputBytes;
  stream_.set_reading(!suspended_ && !has_enough_waiting && !close_requested_);
}

void Connection::on_input(size_t received_bytes) {
  if (session_.closing) {
    if (!suspended_) stream_.consume(stream_.input().size());
    return;
  }
  ClientStats& stats = context_.clients.stats;
  ++stats.total_reads_processed;
  if (stream_.is_on_io_thread()) ++stats.io_threaded_reads_processed;
  stats.total_net_input_bytes += received_bytes;
  stats.largest_input.note(stream_.input().size(), now_ms());
  context_.keyspace.housekeeper.note_input(received_bytes);
  read_since_tick_ = true;
  session_.active_ms = now_ms();

  if (suspended_) return wake();
  // A request that is over the limit must not run, even if this is its last part.
  enforce_input_limit();
  run_input();
  enforce_memory_limit();
  if (session_.held) update_reading();
}

void Connection::on_input_ended() {
  session_.closing = session_.closing || session_.blocked;
  if (stream_.is_peer_gone()) abandon();
  request_flush();
}

// A client that closes without reading its replies resets the connection. Redis would have run its requests by then, so
// those that have arrived still run, and their replies are dropped.
void Connection::abandon() {
  session_.abandoned = true;
  if (session_.blocked || session_.kind == ClientKind::kReplica) close();
}

void Connection::on_tls_failure(Bytes reason) {
  log::verbose(fmt::format("Closing client {} at {}: {}", session_.id, report().address, reason));
  session_.closing = true;
  request_flush();
}

void Connection::run_input() {
  const size_t input_bytes = stream_.input().size();
  Bytes rest = stream_.input();
  size_t rest_at_last_drop = rest.size();
  for (bool may_have_more = true; may_have_more && !rest.empty() && !is_paused() && !session_.closing;) {
    may_have_more = run_batch(rest);
    if (rest_at_last_drop - rest.size() < Buffer::kWindowBytes) continue;
    stream_.drop_resident_pages();
    rest_at_last_drop = rest.size();
  }
  stream_.consume(input_bytes - rest.size());
  stream_.drop_resident_pages();
  if (session_.transaction) session_.transaction->drop_resident_pages();
  // A client that has hung up is not kept waiting, because whatever it was then given might be lost.
  if ((stream_.has_input_ended() || session_.abandoned) && session_.blocked) session_.closing = true;
  if (stream_.has_output() || session_.closing) request_flush();
}

// Removes from `input` the requests that it runs, and returns whether more whole requests may follow.
bool Connection::run_batch(Bytes& input) {
  using Outcome = RequestReader::Outcome;
  const resp::RequestLimits limits = {static_cast<size_t>(settings().proto_max_bulk_len),
                                      !context_.clients.needs_auth(session_)};
  RequestBatch& batch = context_.batch;
  const Outcome outcome = reader_.read(input, limits, Engine::kMaxBatch, batch, stream_.parsed_ahead());
  if (outcome == Outcome::kHttp) {
    drop(log::Level::kWarning, "it sent an HTTP request, which may be a web page attacking this server");
    return false;
  }

  Connection* interrupted = context_.running;
  context_.running = this;
  const size_t ran = context_.engine.run(session_, batch.requests(), kPauseAtReplyBytes);
  context_.running = interrupted;
  if (session_.held) context_.held.push_back(this);
  input.remove_prefix(batch.bytes_of_first(ran));
  if (ran < batch.requests().size() || (session_.blocked && outcome == Outcome::kMalformed)) {
    reader_.restart();
  } else if (outcome == Outcome::kMalformed && !session_.closing) {
    context_.engine.reply_error(session_, reader_.error());
    session_.closing = true;
  }
  batch.shrink();
  feed_replicas_if_due();
  context_.engine.run_housekeeping_if_overdue();
  return outcome != Outcome::kNeedsInput;
}

bool Connection::is_paused() const { return is_waiting() || session_.reply.mark() > kPauseAtReplyBytes; }

void Connection::resume() {
  if (!session_.held) return;
  session_.held = false;
  session_.active_ms = now_ms();
  run_input();
  update_reading();
}

void Connection::set_suspended(bool suspended) {
  suspended_ = suspended;
  stream_.pin_buffers(suspended);
  // A flush that was asked for meanwhile has done nothing.
  if (!suspended) request_flush();
  if (!suspended && close_requested_) {
    close();
  } else {
    update_reading();
  }
}

void Connection::wake() {
  woken_ = true;
  request_flush();
}

void Connection::request_flush() {
  if (!flush_requested_) context_.to_flush.push_back(this);
  flush_requested_ = true;
}

void Connection::flush() {
  if (woken_ && !suspended_) {
    woken_ = false;
    run_input();
  }
  flush_requested_ = false;
  if (suspended_) return;
  settle_unlogged_replies(session_, context_.persistence.commit());
  enforce_output_limit();
  enforce_memory_limit();
  stream_.drop_resident_pages();
  if (stream_.is_closing()) return;
  if (stream_.is_waiting_to_send()) return stream_.await_writable();
  // A replica is fed in the middle of a turn, as much as its socket takes, which an I/O thread could not tell in time.
  if (session_.feed != nullptr && stream_.is_on_io_thread()) return stream_.move_back();

  const bool was_paused = is_paused() && !is_waiting();
  if (session_.feed != nullptr) {
    context_.replicas.insert(this);
    // While writes pour in, the next try comes sooner than libuv would report that the socket has room.
    feed(fed_in_this_turn_ ? IfFull::kReturn : IfFull::kWait);
    fed_in_this_turn_ = false;
  } else if (stream_.has_output()) {
    send_some(IfFull::kWait);
  }
  if (was_paused && !is_paused()) run_input();

  const bool has_no_more_requests = session_.closing || (stream_.has_input_ended() && !session_.held);
  // A replica that has asked for another flush has more to be sent.
  const bool has_more_to_send = stream_.has_output() || (session_.feed != nullptr && flush_requested_);
  if (!has_no_more_requests) return;
  if (has_more_to_send) return stream_.await_writable();
  stream_.finish();
  close();
}

bool Connection::send_some(IfFull if_full) {
  ClientStats& stats = context_.clients.stats;
  stats.largest_output.note(stream_.unsent_bytes(), now_ms());
  const ClientStream::Sent sent = stream_.send_some(if_full);
  ++stats.total_writes_processed;
  if (stream_.is_on_io_thread()) ++stats.io_threaded_writes_processed;
  stats.total_net_output_bytes += sent.new_bytes;
  if (session_.kind == ClientKind::kReplica) stats.total_net_repl_output_bytes += sent.new_bytes;
  if (!sent.is_socket_full && !stream_.is_waiting_to_send() && stream_.has_output()) request_flush();
  return !sent.is_socket_full;
}

void Connection::on_writable() {
  if (stream_.is_peer_gone()) abandon();
  session_.active_ms = now_ms();
  request_flush();
}

void Connection::feed_replicas_if_due() {
  EffectStream& effects = context_.keyspace.effects.replicas;
  const bool is_due = !context_.replicas.empty() && effects.offset() >= context_.fed_offset + kBytesBetweenFeeds;
  if (!is_due || context_.engine.is_serving_others()) return;
  context_.fed_offset = effects.offset();
  effects.flush();
  // A replica must not have a write that the log lacks.
  context_.persistence.commit();
  for (Connection* replica : context_.replicas) {
    replica->fed_in_this_turn_ = true;
    replica->feed(IfFull::kReturn);
  }
}

// Sends for as long as the socket takes it. It asks for another flush unless all is sent or libuv is waiting for room.
void Connection::feed(IfFull if_full) {
  for (int pieces = 0; pieces < kMaxPiecesPerFeed; ++pieces) {
    if (stream_.is_waiting_to_send() || close_requested_) return;
    if (!stream_.is_partway() && session_.feed != nullptr) session_.feed->fill(session_.reply.buffer());
    if (!stream_.has_output()) return;
    if (!send_some(if_full)) break;
  }
  request_flush();
}

void Connection::close() {
  session_.closing = close_requested_ = true;
  if (!suspended_) stream_.close();
}

void Connection::on_closed() {
  if (flush_requested_) std::erase(context_.to_flush, this);
  if (session_.held) std::erase(context_.held, this);
  context_.replicas.erase(this);
  context_.engine.detach(session_);
  context_.connections.erase(self_);
}

void Connection::drop(log::Level level, Bytes reason) {
  if (stream_.is_closing()) return;
  log::write(level, fmt::format("Closing client {} at {}: {}", session_.id, report().address, reason));
  close();
}

void Connection::enforce_input_limit() {
  const size_t queued = session_.transaction ? session_.transaction->queued_bytes() : 0;
  const int64_t limit = context_.clients.needs_auth(session_) ? RequestReader::kMaxInputBytesBeforeAuth
                                                              : settings().client_query_buffer_limit;
  if (close_requested_ || std::cmp_less_equal(stream_.input().size() + queued, limit)) return;
  ++context_.clients.stats.client_query_buffer_limit_disconnections;
  drop(log::Level::kWarning, "its waiting requests passed client-query-buffer-limit");
}

void Connection::enforce_memory_limit() {
  const bool queue_has_failed = session_.transaction && session_.transaction->space().has_failed();
  if (!queue_has_failed && !stream_.has_failed_to_spill()) return;
  drop(log::Level::kWarning,
       "its buffers passed the clients' share of maxmemory, and no temporary file could be written");
}

void Connection::enforce_output_limit() {
  const OutputLimits& limits = settings().client_output_buffer_limit;
  const OutputLimit& limit = session_.kind == ClientKind::kSubscriber ? limits.pubsub : limits.normal;
  if (!limit.is_soft_reached_by(stream_.unsent_bytes())) {
    over_soft_limit_since_ms_.reset();
  } else if (!over_soft_limit_since_ms_) {
    over_soft_limit_since_ms_ = now_ms();
  }
  const bool too_long =
      over_soft_limit_since_ms_ && (now_ms() - *over_soft_limit_since_ms_) / 1000 > limit.soft_seconds;
  if ((!too_long && !limit.is_hard_reached_by(stream_.unsent_bytes())) || stream_.is_closing()) return;
  ++context_.clients.stats.client_output_buffer_limit_disconnections;
  drop(log::Level::kWarning, "its unread replies passed client-output-buffer-limit");
}

void Connection::tick() {
  if (suspended_) return;
  // A client that is slowly reading one long reply is not idle.
  if (stream_.unsent_bytes() != unsent_at_last_tick_) session_.active_ms = now_ms();
  unsent_at_last_tick_ = stream_.unsent_bytes();
  const bool can_time_out =
      settings().timeout > 0 && !is_waiting() && session_.kind == ClientKind::kNormal && !session_.monitors;
  if (can_time_out && now_ms() - session_.active_ms > settings().timeout * 1000) {
    drop(log::Level::kVerbose, "it was idle for longer than the timeout");
  }
  enforce_output_limit();
  stream_.shrink_buffers(/*is_idle=*/!read_since_tick_);
  read_since_tick_ = false;
}

LinkReport Connection::report() {
  LinkReport report = stream_.report(settings().unixsocket);
  report.memory_bytes += sizeof *this + (session_.transaction ? session_.transaction->space().heap_bytes() : 0);
  return report;
}

}  // namespace sardine
