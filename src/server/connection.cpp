#include "server/connection.h"

#include <algorithm>

namespace sardine {
namespace {

constexpr size_t kReadBytes = size_t{64} * 1024;

// With this much unsent, a client's requests are still read but wait to be run: many clients send a whole pipeline
// before they read anything.
constexpr size_t kPauseAtReplyBytes = size_t{1} << 20;

// A web page can make a browser send an HTTP request to a local port, with commands in its body.
bool is_http(Bytes first_word) {
  return equals_ignoring_case(first_word, "post") || equals_ignoring_case(first_word, "host:");
}

}  // namespace

Connection* Connection::accept(ConnectionContext& context, uv_stream_t& listener) {
  Connection& connection = context.connections.emplace_front(context);
  connection.self_ = context.connections.begin();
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
    const auto keepalive_seconds = static_cast<unsigned>(context.engine.settings().tcp_keepalive);
    uv_tcp_nodelay(&socket.tcp, 1);
    uv_tcp_keepalive(&socket.tcp, keepalive_seconds > 0 ? 1 : 0, keepalive_seconds);
  }
  return &connection;
}

void Connection::start() {
  session_.link = this;
  context_.engine.attach(session_);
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
  Buffer& into = saved_input_.empty() ? context_.input : saved_input_;
  return {into.room(kReadBytes), kReadBytes};
}

void Connection::on_read(ssize_t count) {
  if (count == UV_EOF) {
    input_ended_ = true;
    request_flush();
  } else if (count < 0) {
    close();
  }
  if (count <= 0 || session_.closing) return;

  Engine& engine = context_.engine;
  ++engine.stats().total_reads_processed;
  engine.stats().total_net_input_bytes += static_cast<size_t>(count);
  read_lately_ = true;
  if (saved_input_.empty()) {
    saved_input_.append(run_requests(Bytes(context_.input.data(), static_cast<size_t>(count))));
  } else {
    saved_input_.extend(static_cast<size_t>(count));
    run_saved_input();
  }

  const size_t queued = session_.transaction ? session_.transaction->queued_bytes : 0;
  const size_t waiting = saved_input_.size() - saved_input_done_ + queued;
  if (std::cmp_greater(waiting, engine.settings().client_query_buffer_limit)) close();
}

void Connection::run_saved_input() {
  const size_t left = run_requests(saved_input_.view().substr(saved_input_done_)).size();
  saved_input_done_ = saved_input_.size() - left;
  // Moving the rest down only when it is the smaller part keeps a long backlog linear.
  if (left <= saved_input_done_) saved_input_.splice(0, std::exchange(saved_input_done_, 0), {});
}

// Returns what could not be run yet.
Bytes Connection::run_requests(Bytes input) {
  while (!input.empty() && !is_paused() && !session_.closing && run_batch(input)) {
  }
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
    close();
    return false;
  }

  std::array<Words, Engine::kMaxBatch> requests;
  for (size_t i = 0; i < count; ++i) requests[i] = Words(&words[first_word[i]], first_word[i + 1] - first_word[i]);
  const size_t ran = engine.run(session_, std::span(requests).first(count), kPauseAtReplyBytes);
  if (ran < count) {
    input = input_from[ran];
    parser_.restart();
  } else if (status == Status::kMalformed && !session_.closing) {
    engine.reply_error(session_, parser_.error());
    session_.closing = true;
  }
  return status != Status::kIncomplete;
}

bool Connection::is_paused() { return session_.reply.buffer().size() > kPauseAtReplyBytes; }

void Connection::request_flush() {
  if (!std::exchange(flush_requested_, true)) context_.to_flush.push_back(this);
}

void Connection::flush() {
  flush_requested_ = false;
  if (!sending_.empty() || uv_is_closing(&socket_.handle) != 0) return;

  const bool was_paused = is_paused();
  if (Buffer& replies = session_.reply.buffer(); !replies.empty()) {
    ++context_.engine.stats().total_writes_processed;
    context_.engine.stats().total_net_output_bytes += replies.size();
    uv_buf_t unsent = {replies.data(), replies.size()};
    const auto sent = static_cast<size_t>(std::max(uv_try_write(stream(), &unsent, 1), 0));
    if (sent < replies.size()) {
      unsent = {unsent.base + sent, unsent.len - sent};
      sending_.swap(replies);
      const auto done = [](uv_write_t* write, int status) { of(write->handle).on_written(status); };
      if (uv_write(&write_, stream(), &unsent, 1, done) != 0) close();
    }
    replies.clear();
  }
  if (was_paused) run_saved_input();
  if ((session_.closing || input_ended_) && sending_.empty() && session_.reply.buffer().empty()) close();
}

void Connection::on_written(int status) {
  if (status != 0) close();
  sending_.clear();
  request_flush();
}

void Connection::close() {
  session_.closing = true;
  if (uv_is_closing(&socket_.handle) == 0)
    uv_close(&socket_.handle, [](uv_handle_t* handle) { of(handle).on_closed(); });
}

void Connection::on_closed() {
  if (flush_requested_) std::erase(context_.to_flush, this);
  context_.engine.detach(session_);
  context_.connections.erase(self_);
}

void Connection::release_idle_buffers() {
  if (std::exchange(read_lately_, false)) return;
  for (Buffer* buffer : {&saved_input_, &sending_, &session_.reply.buffer()}) {
    if (buffer->empty()) buffer->release();
  }
}

}  // namespace sardine
