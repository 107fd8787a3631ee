#include "gateway/visitor.h"

#include "net/keepalive.h"
#include "server/address.h"

namespace sardine::gateway {
namespace {

constexpr size_t kReadBytes = size_t{32} * 1024;
constexpr size_t kRequestsPerRound = 1024;
constexpr size_t kMaxUnsentBytes = size_t{1} << 20;
constexpr size_t kMaxInputBytes = size_t{1} << 30;
constexpr size_t kMaxInputBytesBeforeAuth = size_t{1} << 20;
constexpr size_t kMaxKeptBytes = size_t{1} << 20;

template <class Handle>
Visitor& visitor_of(const Handle* handle) {
  return *static_cast<Visitor*>(handle->data);
}

void empty(Buffer& buffer) {
  if (buffer.capacity() > kMaxKeptBytes) {
    buffer.release();
  } else {
    buffer.clear();
  }
}

}  // namespace

Visitor::Visitor(Engine& engine, uv_stream_t& listener) : engine_(engine) {
  session_.link = this;
  engine.attach(session_);
  uv_tcp_init(listener.loop, &socket_);
  socket_.data = this;
  if (uv_accept(&listener, stream()) != 0) {
    close();
    return;
  }
  uv_tcp_nodelay(&socket_, 1);
  uv_os_fd_t descriptor = -1;
  uv_fileno(reinterpret_cast<uv_handle_t*>(&socket_), &descriptor);
  net::keep_alive(descriptor, engine.settings().tcp_keepalive);
  uv_read_start(
      stream(),
      [](uv_handle_t* handle, size_t, uv_buf_t* space) {
        *space = {visitor_of(handle).input_.room(kReadBytes), kReadBytes};
      },
      [](uv_stream_t* handle, ssize_t count, const uv_buf_t*) { visitor_of(handle).on_read(count); });
}

void Visitor::turn_away(Bytes error) {
  session_.reply.error(error);
  session_.closing = true;
  send();
}

void Visitor::on_read(ssize_t count) {
  if (count < 0) input_ended_ = true;
  may_have_requests_ = true;
  if (count < 0 && count != UV_EOF) return stop_replying();
  if (count > 0 && !session_.closing) input_.extend(static_cast<size_t>(count));
  if (input_.size() - input_done_ > (engine_.needs_auth(session_) ? kMaxInputBytesBeforeAuth : kMaxInputBytes)) close();
}

// The client has gone. What it sent is still read to the end and run, as it would have been had it waited.
void Visitor::stop_replying() {
  is_peer_gone_ = true;
  empty(session_.reply.buffer());
  close_if_finished();
}

void Visitor::close_if_finished() {
  if (session_.closing || (input_ended_ && !may_have_requests_)) close();
}

bool Visitor::is_backed_up() const { return session_.reply.mark() > kMaxUnsentBytes; }

Bytes Visitor::parse_requests() {
  using Status = resp::RequestParser::Status;
  const bool authenticated = !engine_.needs_auth(session_);
  words_.clear();
  request_ends_.clear();
  Bytes rest = input_.view().substr(input_done_);
  // AUTH changes the limits, and an inline request's words last only until the next is parsed.
  Status status = Status::kArray;
  while (status == Status::kArray && request_ends_.size() < (authenticated ? round_size_ : 1)) {
    const size_t first_word = words_.size();
    status = parser_.parse(rest, {.authenticated = authenticated}, words_);
    if (status == Status::kArray || status == Status::kInline)
      request_ends_.emplace_back(words_.size(), input_.size() - rest.size());
    // A web page can make a browser send an HTTP request to a local port, with commands in its body.
    if (status == Status::kInline && words_.size() > first_word &&
        (equals_ignoring_case(words_[first_word], "post") || equals_ignoring_case(words_[first_word], "host:"))) {
      request_ends_.clear();
      return "ERR Protocol error: this is not an HTTP server";
    }
  }
  may_have_requests_ = status != Status::kIncomplete;
  return status == Status::kMalformed ? Bytes(parser_.error()) : Bytes();
}

// A client may go on after MULTI's error, whether it has read it or not, in the belief that its commands are only
// queued. So nothing is run until the transaction ends, by the rules that Redis has for that.
bool Visitor::is_in_transaction(Words request) {
  const auto is = [&](Bytes name) { return equals_ignoring_case(request[0], name); };
  if (!in_transaction_) {
    in_transaction_ = is("multi") && !engine_.needs_auth(session_);
    return in_transaction_;
  }
  const bool has_arguments = request.size() > 1;
  const bool is_run = is("quit") || (is("reset") && !has_arguments);
  if (is_run || is("exec") || (is("discard") && !has_arguments)) in_transaction_ = false;
  return !is_run;
}

void Visitor::add_requests_to(Round& round) {
  const Bytes error = parse_requests();
  const auto words_of = [&](size_t request) {
    const size_t first = request == 0 ? 0 : request_ends_[request - 1].first;
    return Words(words_).subspan(first, request_ends_[request].first - first);
  };
  for (size_t request = 0; request < request_ends_.size(); ++request) {
    input_done_ = request_ends_[request].second;
    if (words_of(request).empty()) continue;
    if (is_in_transaction(words_of(request))) {
      round.refuse(session_, "ERR MULTI is not supported by the gateway, so nothing is run up to EXEC or DISCARD");
    } else if (!round.add(session_, words_of(request))) {
      parser_.restart();
      may_have_requests_ = true;
      return;
    }
  }
  if (error.empty()) return;
  round.refuse(session_, error);
  session_.closing = true;
}

void Visitor::end_round() {
  // A round's replies are all held at once, so large ones make for small rounds.
  if (const size_t requests = request_ends_.size(); requests > 0) {
    const size_t fitting = requests * kMaxUnsentBytes / (session_.reply.mark() + 1);
    round_size_ = std::clamp<size_t>(fitting, 1, std::clamp(4 * requests, round_size_, kRequestsPerRound));
    request_ends_.clear();
  }
  // Moving the rest down only when it is the smaller part keeps a long backlog linear.
  if (input_.size() - input_done_ <= input_done_) input_.splice(0, std::exchange(input_done_, 0), {});
  if (input_.empty()) empty(input_);
  send();
}

void Visitor::send() {
  if (is_peer_gone_) return stop_replying();
  if (!sending_.empty() || uv_is_closing(reinterpret_cast<uv_handle_t*>(&socket_)) != 0) return;
  Buffer& replies = session_.reply.buffer();
  uv_buf_t part = {replies.data(), replies.size()};
  const auto sent = replies.empty() ? 0 : static_cast<size_t>(std::max(uv_try_write(stream(), &part, 1), 0));
  if (sent == replies.size()) {
    empty(replies);
    close_if_finished();
    return;
  }
  sending_.swap(replies);
  part = {part.base + sent, part.len - sent};
  const auto on_written = [](uv_write_t* write, int status) {
    Visitor& visitor = visitor_of(write->handle);
    empty(visitor.sending_);
    if (status != 0) visitor.is_peer_gone_ = true;
    visitor.send();
  };
  if (uv_write(&write_, stream(), &part, 1, on_written) != 0) stop_replying();
}

void Visitor::close() {
  session_.closing = true;
  auto* handle = reinterpret_cast<uv_handle_t*>(&socket_);
  if (uv_is_closing(handle) == 0) uv_close(handle, [](uv_handle_t* closed) { visitor_of(closed).closed_ = true; });
}

LinkReport Visitor::report() {
  const Address peer = Address::of_peer(socket_);
  return {.address = peer.text(),
          .local_address = Address::of_self(socket_).text(),
          .from_this_machine = peer.is_loopback()};
}

}  // namespace sardine::gateway
