#include "server/connection.h"

#include <fmt/core.h>

#include <algorithm>

#include "commands/services.h"
#include "net/keepalive.h"
#include "persist/persistence.h"
#include "persist/replies.h"
#include "server/address.h"

namespace sardine {
namespace {

constexpr size_t kReadBytes = size_t{64} * 1024;

// With this much unsent, a client's requests are still read but wait to be run: many clients send a whole pipeline
// before they read anything.
constexpr size_t kPauseAtReplyBytes = size_t{1} << 20;

// A client that is held up by the server, and not by its own unread replies, can safely be left to wait.
constexpr size_t kMaxHeldInputBytes = size_t{256} * 1024;

constexpr size_t kMaxWaitingSpilledBytes = size_t{4} * 1024;

constexpr int64_t kMaxInputBytesBeforeAuth = int64_t{1} << 20;

// A buffer that one outsized request or reply has stretched past this is freed even while its client stays busy.
constexpr size_t kMaxKeptBufferBytes = 4 * kPauseAtReplyBytes;

constexpr size_t kMaxKeptWords = size_t{16} * 1024;

// One turn of the loop can run any amount of writes, so replicas are fed after this much of them too.
constexpr size_t kBytesBetweenFeeds = size_t{256} * 1024;
// This bounds how long a replica that is far behind keeps the clients waiting.
constexpr int kMaxPiecesPerFeed = 32;

// A web page can make a browser send an HTTP request to a local port, with commands in its body.
bool is_http(Bytes first_word) {
  return equals_ignoring_case(first_word, "post") || equals_ignoring_case(first_word, "host:");
}

}  // namespace

Connection::Connection(ConnectionContext& context)
    : context_(context),
      spaces_{SpillingSpace(context.engine.memory().clients()), SpillingSpace(context.engine.memory().clients()),
              SpillingSpace(context.engine.memory().clients())} {
  saved_input_.live_in(spaces_[0]);
  sending_.live_in(spaces_[1]);
  session_.reply.buffer().live_in(spaces_[2]);
}

Connection* Connection::accept(ConnectionContext& context, uv_stream_t& listener) {
  Connection& connection = context.connections.emplace_back(context);
  connection.self_ = std::prev(context.connections.end());
  auto& socket = connection.socket_;
  const bool tcp = listener.type == UV_TCP;
  if (tcp) {
    uv_tcp_init(listener.loop, &socket.tcp);
  } else {
    uv_pipe_init(listener.loop, &socket.pipe, 0);
  }
  socket.handle.data = &connection;
  if (uv_accept(&listener, &socket.stream) != 0) {
    connection.close();
    return nullptr;
  }
  if (tcp) {
    uv_os_fd_t descriptor = -1;
    uv_fileno(reinterpret_cast<uv_handle_t*>(&socket.tcp), &descriptor);
    uv_tcp_nodelay(&socket.tcp, 1);
    net::keep_alive(descriptor, context.engine.settings().tcp_keepalive);
  }
  return &connection;
}

void Connection::start(const net::TlsContext* tls) {
  if (tls != nullptr) tls_ = std::make_unique<Tls>(*tls);
  session_.link = this;
  context_.engine.attach(session_);
  if (log::shows(log::Level::kVerbose)) log::verbose("Accepted " + report().address);
  update_reading();
}

void Connection::update_reading() {
  const bool is_full = session_.held && saved_input_.size() - saved_input_done_ > kMaxHeldInputBytes;
  const bool reads = !suspended_ && !is_full && !input_ended_ && !close_requested_;
  if (std::exchange(reading_, reads) == reads) return;
  if (!reads) {
    uv_read_stop(stream());
    return;
  }
  uv_read_start(
      stream(), [](uv_handle_t* handle, size_t, uv_buf_t* space) { *space = of(handle).read_space(); },
      [](uv_stream_t* handle, ssize_t count, const uv_buf_t*) { of(handle).on_read(count); });
}

void Connection::turn_away(Bytes error) {
  session_.reply.error(error);
  session_.closing = true;
  request_flush();
}

uv_buf_t Connection::read_space() {
  Buffer& into = saved_input_.empty() || tls_ ? context_.input : saved_input_;
  return {into.room(kReadBytes), kReadBytes};
}

void Connection::on_read(ssize_t count) {
  if (count < 0) {
    input_ended_ = true;
    session_.closing = session_.closing || session_.blocked;
    if (count != UV_EOF) abandon();
    request_flush();
  }
  if (count <= 0 || session_.closing) return;

  Engine& engine = context_.engine;
  ++engine.stats().total_reads_processed;
  engine.stats().total_net_input_bytes += static_cast<size_t>(count);
  engine.stats().largest_input.note(saved_input_.size() + static_cast<size_t>(count), engine.now().recent_ms());
  read_lately_ = true;
  session_.active_ms = engine.now().recent_ms();
  if (tls_) {
    take_encrypted({context_.input.data(), static_cast<size_t>(count)});
  } else if (saved_input_.empty()) {
    saved_input_.append(run_requests(Bytes(context_.input.data(), static_cast<size_t>(count))));
  } else {
    saved_input_.extend(static_cast<size_t>(count));
    // A request that is over the limit must not run, even if this is its last part.
    enforce_input_limit();
    run_saved_input();
  }
  enforce_input_limit();
  enforce_memory_limit();
  if (session_.held) update_reading();
}

// A client that closes without reading its replies resets the connection. Redis would have run its requests by then, so
// those that have arrived still run, and their replies are dropped.
void Connection::abandon() {
  session_.abandoned = true;
  if (session_.blocked || session_.kind == ClientKind::kReplica) close();
}

void Connection::take_encrypted(Bytes received) {
  try {
    const bool is_open = tls_->session.decrypt(received, saved_input_, tls_->unsent);
    run_saved_input();
    if (!is_open) on_read(UV_EOF);
  } catch (const net::Error& error) {
    log::verbose(fmt::format("Closing client {} at {}: {}", session_.id, report().address, error.what()));
    session_.closing = true;
  }
  if (!tls_->unsent.empty() || session_.closing) request_flush();
}

void Connection::run_saved_input() {
  const size_t left = run_requests(saved_input_.view().substr(saved_input_done_)).size();
  saved_input_done_ = saved_input_.size() - left;
  // Moving the rest down only when it is the smaller part keeps a long backlog linear.
  if (left <= saved_input_done_) saved_input_.splice(0, std::exchange(saved_input_done_, 0), {});
  const bool is_costly = saved_input_.is_on_disk() || context_.engine.memory().clients().is_overdrawn();
  if (saved_input_.empty() && is_costly) saved_input_.release();
  saved_input_.cool();
}

// Returns what could not be run yet.
Bytes Connection::run_requests(Bytes input) {
  for (size_t cooled_at = input.size(); !input.empty() && !is_paused() && !session_.closing && run_batch(input);) {
    if (cooled_at - input.size() < Buffer::kWindowBytes) continue;
    saved_input_.cool();
    cooled_at = input.size();
  }
  // A client that has hung up is not kept waiting: whatever it was given might be lost.
  if ((input_ended_ || session_.abandoned) && session_.blocked) session_.closing = true;
  if (session_.transaction) session_.transaction->cool();
  session_.reply.buffer().cool();
  if (!session_.reply.buffer().empty() || session_.closing) request_flush();
  return input;
}

// Returns whether more whole requests may follow.
bool Connection::run_batch(Bytes& input) {
  using Status = resp::RequestParser::Status;
  Engine& engine = context_.engine;
  const resp::RequestLimits limits = {static_cast<size_t>(engine.settings().proto_max_bulk_len),
                                      !engine.needs_auth(session_)};
  // AUTH changes the limits for the request after it.
  const size_t most = limits.authenticated ? Engine::kMaxBatch : 1;

  std::vector<Bytes>& words = context_.words;
  words.clear();
  std::array<size_t, Engine::kMaxBatch + 1> first_word{};
  std::array<Bytes, Engine::kMaxBatch> input_from;
  size_t count = 0;
  Status status = Status::kArray;
  while (count < most && status == Status::kArray) {
    input_from[count] = input;
    status = parser_.parse(input, limits, words);
    if (words.size() > first_word[count]) first_word[++count] = words.size();
  }
  if (status == Status::kInline && count > 0 && is_http(words[first_word[count - 1]])) {
    drop(log::Level::kWarning, "it sent an HTTP request, which may be a web page attacking this server");
    return false;
  }

  std::array<Words, Engine::kMaxBatch> requests;
  for (size_t i = 0; i < count; ++i) requests[i] = Words(&words[first_word[i]], first_word[i + 1] - first_word[i]);
  Connection* interrupted = std::exchange(context_.running, this);
  const size_t ran = engine.run(session_, std::span(requests).first(count), kPauseAtReplyBytes);
  context_.running = interrupted;
  if (session_.held) context_.held.push_back(this);
  if (ran < count || (session_.blocked && status == Status::kMalformed)) {
    input = input_from[ran];
    parser_.restart();
  } else if (status == Status::kMalformed && !session_.closing) {
    engine.reply_error(session_, parser_.error());
    session_.closing = true;
  }
  if (words.capacity() > kMaxKeptWords && interrupted == nullptr) words = std::vector<Bytes>();
  feed_replicas_if_due();
  engine.keep_pace();
  return status != Status::kIncomplete;
}

bool Connection::is_paused() { return is_waiting() || session_.reply.buffer().size() > kPauseAtReplyBytes; }

void Connection::resume() {
  if (!std::exchange(session_.held, false)) return;
  session_.active_ms = context_.engine.now().recent_ms();
  run_saved_input();
  update_reading();
}

void Connection::set_suspended(bool suspended) {
  suspended_ = suspended;
  !suspended&& close_requested_ ? close() : update_reading();
}

void Connection::wake() {
  woken_ = true;
  request_flush();
}

void Connection::request_flush() {
  if (!std::exchange(flush_requested_, true)) context_.to_flush.push_back(this);
}

void Connection::flush() {
  if (suspended_) {
    flush_requested_ = false;
    return;
  }
  if (std::exchange(woken_, false)) run_saved_input();
  flush_requested_ = false;
  settle_unlogged_replies(session_, context_.engine.services().persistence->commit());
  enforce_output_limit();
  enforce_memory_limit();
  Buffer& replies = session_.reply.buffer();
  replies.cool();
  if (socket_is_full_ || uv_is_closing(&socket_.handle) != 0) return;

  const bool was_paused = is_paused() && !is_waiting();
  if (session_.feed != nullptr) {
    context_.fed.insert(this);
    // While writes pour in, the next try comes sooner than libuv would report that the socket has room.
    feed(fed_in_this_turn_ ? IfFull::kReturn : IfFull::kWait);
    fed_in_this_turn_ = false;
  } else {
    if (sending_.empty()) gather_replies();
    if (!sending_.empty()) send_some();
  }
  if (was_paused && !is_paused()) run_saved_input();
  // A replica that has asked for another flush has more to be sent.
  const bool is_done = (session_.closing || (input_ended_ && !session_.held)) && sending_.empty() && replies.empty() &&
                       (session_.feed == nullptr || !flush_requested_);
  if (!is_done) return;
  if (tls_) tls_->session.close(sending_);
  if (!sending_.empty() && uv_is_closing(&socket_.handle) == 0) send_some();
  close();
}

void Connection::gather_replies() {
  Buffer& replies = session_.reply.buffer();
  if (session_.feed != nullptr) session_.feed->fill(replies);
  if (!tls_) return sending_.swap(replies);
  sending_.append(tls_->unsent.view());
  tls_->unsent.release();
  try {
    for (size_t done = 0; done < replies.size(); done += Buffer::kWindowBytes) {
      tls_->session.encrypt(replies.view().substr(done, Buffer::kWindowBytes), sending_);
      replies.cool();
      sending_.cool();
    }
  } catch (const net::Error&) {
    session_.closing = true;
  }
  replies.is_on_disk() ? replies.release() : replies.clear();
}

void Connection::feed_replicas_if_due() {
  Engine& engine = context_.engine;
  EffectStream& stream = engine.effects().replicas;
  if (context_.fed.empty() || stream.offset() < context_.fed_offset + kBytesBetweenFeeds ||
      engine.is_serving_others()) {
    return;
  }
  context_.fed_offset = stream.offset();
  stream.flush();
  // A replica must not have a write that the log lacks.
  engine.services().persistence->commit();
  for (Connection* replica : context_.fed) {
    replica->fed_in_this_turn_ = true;
    replica->feed(IfFull::kReturn);
  }
}

// Sends for as long as the socket takes it, and asks for another flush unless all is sent or libuv is waiting for room.
void Connection::feed(IfFull if_full) {
  for (int pieces = 0; pieces < kMaxPiecesPerFeed; ++pieces) {
    if (socket_is_full_ || close_requested_) return;
    if (sending_.empty()) gather_replies();
    if (sending_.empty()) return;
    if (!send_some(if_full)) break;
  }
  request_flush();
}

// Returns whether the socket took all that it was offered.
bool Connection::send_some(IfFull if_full) {
  if (session_.abandoned) {
    sending_done_ = sending_.size();
    note_sent();
    return true;
  }
  const size_t size =
      std::min(sending_.size() - sending_done_, sending_.is_on_disk() ? Buffer::kWindowBytes : SIZE_MAX);
  uv_buf_t part = {sending_.data() + sending_done_, size};
  const auto sent = static_cast<size_t>(std::max(uv_try_write(stream(), &part, 1), 0));
  // What libuv sends later is resident until it reports back, so it is given only a little of a buffer on disk.
  const size_t most_waiting = sending_.is_on_disk() ? kMaxWaitingSpilledBytes : SIZE_MAX;
  const size_t waiting = if_full == IfFull::kWait ? std::min(size - sent, most_waiting) : 0;
  const size_t given = sent + waiting;
  Stats& stats = context_.engine.stats();
  ++stats.total_writes_processed;
  stats.total_net_output_bytes += given;
  if (session_.kind == ClientKind::kReplica) stats.total_net_repl_output_bytes += given;
  stats.largest_output.note(sending_.size() - sending_done_, context_.engine.now().recent_ms());
  sending_done_ += given;
  if (sent == size) {
    note_sent();
    return true;
  }
  if (if_full == IfFull::kWait) {
    socket_is_full_ = true;
    part = {part.base + sent, waiting};
    const auto done = [](uv_write_t* write, int status) { of(write->handle).on_written(status); };
    if (const int status = uv_write(&write_, stream(), &part, 1, done); status != 0) on_written(status);
  }
  sending_.cool();
  return false;
}

void Connection::note_sent() {
  Buffer& replies = session_.reply.buffer();
  sending_.cool();
  if (sending_done_ == sending_.size()) {
    sending_done_ = 0;
    if (sending_.is_on_disk() || context_.engine.memory().clients().is_overdrawn()) sending_.release();
    sending_.clear();
    // So a client that keeps up only ever uses one of the two.
    if (replies.empty() && !suspended_) sending_.swap(replies);
  }
  if (!sending_.empty() || !replies.empty() || (tls_ && !tls_->unsent.empty())) request_flush();
}

void Connection::on_written(int status) {
  if (status != 0) abandon();
  socket_is_full_ = false;
  session_.active_ms = context_.engine.now().recent_ms();
  note_sent();
  request_flush();
}

void Connection::close() {
  session_.closing = close_requested_ = true;
  if (suspended_ || uv_is_closing(&socket_.handle) != 0) return;
  uv_close(&socket_.handle, [](uv_handle_t* handle) { of(handle).on_closed(); });
}

void Connection::on_closed() {
  if (flush_requested_) std::erase(context_.to_flush, this);
  if (session_.held) std::erase(context_.held, this);
  context_.fed.erase(this);
  context_.engine.detach(session_);
  context_.connections.erase(self_);
}

void Connection::drop(log::Level level, Bytes reason) {
  if (uv_is_closing(&socket_.handle) != 0) return;
  log::write(level, fmt::format("Closing client {} at {}: {}", session_.id, report().address, reason));
  close();
}

void Connection::enforce_input_limit() {
  Engine& engine = context_.engine;
  const size_t queued = session_.transaction ? session_.transaction->queued_bytes() : 0;
  const int64_t limit =
      engine.needs_auth(session_) ? kMaxInputBytesBeforeAuth : engine.settings().client_query_buffer_limit;
  if (close_requested_ || std::cmp_less_equal(saved_input_.size() - saved_input_done_ + queued, limit)) return;
  ++engine.stats().client_query_buffer_limit_disconnections;
  drop(log::Level::kWarning, "its waiting requests passed client-query-buffer-limit");
}

void Connection::enforce_memory_limit() {
  const bool queue_has_failed = session_.transaction && session_.transaction->space().has_failed();
  if (!queue_has_failed && std::ranges::none_of(spaces_, &SpillingSpace::has_failed)) return;
  drop(log::Level::kWarning,
       "its buffers passed the clients' share of maxmemory, and no temporary file could be written");
}

void Connection::enforce_output_limit() {
  const OutputLimits& limits = context_.engine.settings().client_output_buffer_limit;
  const OutputLimit& limit = session_.kind == ClientKind::kSubscriber ? limits.pubsub : limits.normal;
  const auto reaches = [&](int64_t bytes) { return bytes > 0 && std::cmp_greater_equal(unsent_bytes(), bytes); };
  const int64_t now_ms = context_.engine.now().recent_ms();
  if (!reaches(limit.soft_bytes)) {
    over_soft_limit_since_ms_.reset();
  } else if (!over_soft_limit_since_ms_) {
    over_soft_limit_since_ms_ = now_ms;
  }
  const bool too_long = over_soft_limit_since_ms_ && (now_ms - *over_soft_limit_since_ms_) / 1000 > limit.soft_seconds;
  if ((!too_long && !reaches(limit.hard_bytes)) || uv_is_closing(&socket_.handle) != 0) return;
  ++context_.engine.stats().client_output_buffer_limit_disconnections;
  drop(log::Level::kWarning, "its unread replies passed client-output-buffer-limit");
}

void Connection::tick() {
  if (suspended_) return;
  const int64_t now_ms = context_.engine.now().recent_ms();
  // A client that is slowly reading one long reply is not idle.
  if (const size_t unsent = unsent_bytes(); std::exchange(unsent_at_last_tick_, unsent) != unsent) {
    session_.active_ms = now_ms;
  }
  const int64_t timeout = context_.engine.settings().timeout;
  if (timeout > 0 && !is_waiting() && session_.kind == ClientKind::kNormal && !session_.monitors &&
      now_ms - session_.active_ms > timeout * 1000) {
    drop(log::Level::kVerbose, "it was idle for longer than the timeout");
  }
  enforce_output_limit();

  const bool busy = std::exchange(read_lately_, false);
  for (Buffer* buffer : {&saved_input_, &sending_, &session_.reply.buffer()}) {
    if (buffer->empty() && (!busy || buffer->capacity() > kMaxKeptBufferBytes)) buffer->release();
  }
}

size_t Connection::unsent_bytes() {
  return session_.reply.buffer().size() + sending_.size() - sending_done_ + uv_stream_get_write_queue_size(stream());
}

size_t Connection::memory_bytes() {
  size_t bytes = sizeof *this + (session_.transaction ? session_.transaction->space().heap_bytes() : 0);
  for (const SpillingSpace& space : spaces_) bytes += space.heap_bytes();
  return bytes;
}

LinkReport Connection::report() {
  LinkReport report = {.unix_socket = socket_.handle.type == UV_NAMED_PIPE,
                       .unrun_bytes = saved_input_.size() - saved_input_done_,
                       .unsent_bytes = unsent_bytes(),
                       .memory_bytes = memory_bytes()};
  uv_fileno(&socket_.handle, &report.descriptor);
  if (report.unix_socket) {
    report.address = report.local_address = context_.engine.settings().unixsocket + ":0";
    report.from_this_machine = true;
  } else {
    const Address peer = Address::of_peer(socket_.tcp);
    report.address = peer.text();
    report.local_address = Address::of_self(socket_.tcp).text();
    report.from_this_machine = peer.is_loopback();
  }
  return report;
}

}  // namespace sardine
