#include "transport/client_socket.h"

#include <fcntl.h>

#include <algorithm>

#include "net/keepalive.h"

namespace sardine {
namespace {

// libuv reports that a socket has room only by finishing a write, so it is given a few bytes to write.
constexpr size_t kMaxWaitingBytes = 512;
// Replies are encrypted a record at a time, so that a client that stops reading has little waiting outside its budget.
constexpr size_t kTlsRecordBytes = size_t{16} * 1024;

}  // namespace

void ClientSocket::init_handle(uv_loop_t& loop, Listener& listener) {
  listener_ = &listener;
  if (ends_.is_unix) {
    uv_pipe_init(&loop, &socket_.pipe, 0);
  } else {
    uv_tcp_init(&loop, &socket_.tcp);
  }
  socket_.handle.data = this;
}

bool ClientSocket::accept(uv_stream_t& server, Listener& listener, int64_t keepalive_seconds) {
  ends_.is_unix = server.type != UV_TCP;
  init_handle(*server.loop, listener);
  if (uv_accept(&server, &socket_.stream) != 0) return false;
  uv_fileno(&socket_.handle, &descriptor_);
  if (ends_.is_unix) return true;
  ends_.peer = Address::of_peer(socket_.tcp);
  ends_.self = Address::of_self(socket_.tcp);
  uv_tcp_nodelay(&socket_.tcp, 1);
  net::keep_alive(descriptor_, keepalive_seconds);
  return true;
}

bool ClientSocket::connect(uv_loop_t& loop, const std::optional<Address>& peer, const std::optional<Address>& source,
                           Listener& listener) {
  init_handle(loop, listener);
  if (peer && source && peer->is_ipv6() == source->is_ipv6()) uv_tcp_bind(&socket_.tcp, source->raw(), 0);
  const auto done = [](uv_connect_t* request, int status) {
    const std::unique_ptr<uv_connect_t> owned(request);
    if (status != UV_ECANCELED) of(request->handle).on_connected(status);
  };
  auto* request = new uv_connect_t{};
  if (peer && uv_tcp_connect(request, &socket_.tcp, peer->raw(), done) == 0) return true;
  delete request;
  return false;
}

void ClientSocket::on_connected(int status) {
  if (status != 0) return listener_->on_written(/*has_failed=*/true);
  uv_tcp_nodelay(&socket_.tcp, 1);
  set_reading(true);
  if (!tls_) return listener_->on_written(/*has_failed=*/false);
  tls_->is_connecting = true;
  input_ = &listener_->input_space().buffer;
  on_encrypted({});
}

// A libuv handle cannot change loops, and closes its descriptor when it goes.
void ClientSocket::detach() {
  descriptor_ = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
  if (descriptor_ < 0) return close();
  uv_close(&socket_.handle, [](uv_handle_t* handle) { of(handle).listener_->on_detached(); });
}

void ClientSocket::attach(uv_loop_t& loop, Listener& listener) {
  init_handle(loop, listener);
  const int status = ends_.is_unix ? uv_pipe_open(&socket_.pipe, descriptor_) : uv_tcp_open(&socket_.tcp, descriptor_);
  if (status != 0) listener.on_input_ended(/*was_reset=*/true);
}

void ClientSocket::close() {
  uv_close(&socket_.handle, [](uv_handle_t* handle) { of(handle).listener_->on_closed(); });
}

void ClientSocket::finish() {
  if (tls_) {
    tls_->session.close(tls_->unsent);
    flush_tls(IfFull::kReturn);
  }
  close();
}

void ClientSocket::set_reading(bool reads) {
  if (!reads) {
    uv_read_stop(&socket_.stream);
    return;
  }
  const auto give_space = [](uv_handle_t* handle, size_t, uv_buf_t* room) {
    ClientSocket& socket = of(handle);
    const InputSpace space = socket.listener_->input_space();
    socket.input_ = &space.buffer;
    *room = {space.buffer.room(space.max_bytes), space.max_bytes};
  };
  uv_read_start(&socket_.stream, give_space,
                [](uv_stream_t* handle, ssize_t count, const uv_buf_t*) { of(handle).on_read(count); });
}

void ClientSocket::on_read(ssize_t count) {
  if (count == UV_ENOBUFS) return set_reading(false);
  if (count < 0) listener_->on_input_ended(/*was_reset=*/count != UV_EOF);
  if (count <= 0) return;
  const auto size = static_cast<size_t>(count);
  if (tls_) return on_encrypted({input_->room(size), size});
  input_->extend(size);
  listener_->on_received(size);
}

void ClientSocket::on_encrypted(Bytes received) {
  const size_t size_before = input_->size();
  bool is_open = false;
  try {
    is_open = tls_->session.decrypt(received, *input_, tls_->unsent);
  } catch (const net::Error& error) {
    input_->truncate(size_before);
    flush_tls(IfFull::kReturn);
    return listener_->on_tls_failure(error.what());
  }
  flush_tls(IfFull::kWait);
  if (tls_->is_connecting && tls_->session.is_ready()) {
    tls_->is_connecting = false;
    listener_->on_written(/*has_failed=*/false);
  }
  if (input_->size() > size_before) listener_->on_received(input_->size() - size_before);
  if (!is_open) listener_->on_input_ended(/*was_reset=*/false);
}

ClientSocket::Sent ClientSocket::send(Bytes bytes, IfFull if_full) {
  if (tls_) return send_encrypted(bytes, if_full);
  const size_t written = try_write(bytes);
  if (written == bytes.size()) return {written};
  if (if_full == IfFull::kReturn) return {.bytes = written, .is_socket_full = true};
  const Bytes next = bytes.substr(written, kMaxWaitingBytes);
  if (!write_later(next)) return {bytes.size()};
  is_awaited_ = true;
  return {.bytes = written + next.size(), .is_socket_full = true, .is_waiting = true};
}

ClientSocket::Sent ClientSocket::send_encrypted(Bytes bytes, IfFull if_full) {
  size_t sent = 0;
  while (flush_tls(if_full)) {
    sent += tls_->encrypted_bytes;
    const Bytes record = bytes.substr(sent, kTlsRecordBytes);
    tls_->encrypted_bytes = record.size();
    if (record.empty()) return {sent};
    try {
      tls_->session.encrypt(record, tls_->unsent);
    } catch (const net::Error& error) {
      tls_->encrypted_bytes = 0;
      listener_->on_tls_failure(error.what());
      return {bytes.size()};
    }
  }
  is_awaited_ = !waiting_.empty();
  return {.bytes = sent, .is_socket_full = true, .is_waiting = is_awaited_};
}

size_t ClientSocket::try_write(Bytes bytes) {
  const uv_buf_t part = {const_cast<char*>(bytes.data()), bytes.size()};
  return static_cast<size_t>(std::max(uv_try_write(&socket_.stream, &part, 1), 0));
}

bool ClientSocket::flush_tls(IfFull if_full) {
  Buffer& unsent = tls_->unsent;
  if (!waiting_.empty()) return false;
  if (unsent.empty()) return true;
  const Bytes left = unsent.view().substr(try_write(unsent.view()));
  if (!left.empty() && if_full == IfFull::kReturn) {
    unsent.splice(0, unsent.size() - left.size(), {});
    return false;
  }
  if (!left.empty()) write_later(left);
  unsent.release();
  return waiting_.empty();
}

bool ClientSocket::write_later(Bytes bytes) {
  waiting_.append(bytes);
  const uv_buf_t part = {waiting_.data(), waiting_.size()};
  const auto done = [](uv_write_t* write, int status) { of(write->handle).on_write_done(status); };
  if (uv_write(&write_, &socket_.stream, &part, 1, done) != 0) waiting_.release();
  return !waiting_.empty();
}

void ClientSocket::on_write_done(int status) {
  waiting_.release();
  if (is_awaited_) {
    is_awaited_ = false;
    listener_->on_written(/*has_failed=*/status != 0);
  } else if (status == 0) {
    flush_tls(IfFull::kWait);
  }
}

}  // namespace sardine
