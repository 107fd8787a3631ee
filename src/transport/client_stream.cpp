#include "transport/client_stream.h"

#include <algorithm>

#include "net/keepalive.h"
#include "transport/address.h"

namespace sardine {
namespace {

constexpr size_t kReadBytes = size_t{64} * 1024;
// What libuv sends later stays resident until it reports back, so it is given only a little of a buffer on disk.
constexpr size_t kMaxWaitingSpilledBytes = size_t{4} * 1024;
// A buffer that one outsized request or reply has stretched past this is freed even while its client stays busy.
constexpr size_t kMaxKeptBufferBytes = size_t{4} << 20;

}  // namespace

ClientStream::ClientStream(Owner& owner, BufferBudget& budget, Buffer& replies, Buffer& shared_input)
    : owner_(owner),
      budget_(budget),
      replies_(replies),
      shared_input_(shared_input),
      spaces_{SpillingSpace(budget), SpillingSpace(budget), SpillingSpace(budget)} {
  saved_input_.live_in(spaces_[0]);
  sending_.live_in(spaces_[1]);
  replies_.live_in(spaces_[2]);
}

bool ClientStream::accept(uv_stream_t& listener, int64_t keepalive_seconds) {
  const bool is_tcp = listener.type == UV_TCP;
  if (is_tcp) {
    uv_tcp_init(listener.loop, &socket_.tcp);
  } else {
    uv_pipe_init(listener.loop, &socket_.pipe, 0);
  }
  socket_.handle.data = this;
  if (uv_accept(&listener, &socket_.stream) != 0) return false;
  if (is_tcp) {
    uv_os_fd_t descriptor = -1;
    uv_fileno(&socket_.handle, &descriptor);
    uv_tcp_nodelay(&socket_.tcp, 1);
    net::keep_alive(descriptor, keepalive_seconds);
  }
  return true;
}

void ClientStream::close() {
  if (!is_closing()) uv_close(&socket_.handle, [](uv_handle_t* handle) { of(handle).owner_.on_closed(); });
}

void ClientStream::set_reading(bool reads) {
  reads = reads && !has_input_ended_ && !is_closing();
  if (reads == is_reading_) return;
  is_reading_ = reads;
  if (!reads) {
    uv_read_stop(&socket_.stream);
    return;
  }
  const auto give_space = [](uv_handle_t* handle, size_t, uv_buf_t* space) {
    ClientStream& stream = of(handle);
    Buffer& into = stream.saved_input_.empty() || stream.tls_ ? stream.shared_input_ : stream.saved_input_;
    *space = {into.room(kReadBytes), kReadBytes};
  };
  uv_read_start(&socket_.stream, give_space,
                [](uv_stream_t* handle, ssize_t count, const uv_buf_t*) { of(handle).on_read(count); });
}

void ClientStream::on_read(ssize_t count) {
  if (count < 0) {
    has_input_ended_ = true;
    is_peer_gone_ = is_peer_gone_ || count != UV_EOF;
    owner_.on_input_ended();
  }
  if (count <= 0) return;
  const auto size = static_cast<size_t>(count);
  if (tls_) {
    on_encrypted({shared_input_.data(), size});
  } else if (saved_input_.empty()) {
    is_input_shared_ = true;
    fresh_input_ = {shared_input_.data(), size};
    owner_.on_input(size);
    is_input_shared_ = false;
    saved_input_.append(fresh_input_);
  } else {
    saved_input_.extend(size);
    owner_.on_input(size);
  }
}

void ClientStream::on_encrypted(Bytes received) {
  try {
    const bool is_open = tls_->session.decrypt(received, saved_input_, tls_->unsent);
    owner_.on_input(received.size());
    if (!is_open) on_read(UV_EOF);
  } catch (const net::Error& error) {
    owner_.on_tls_failure(error.what());
  }
}

void ClientStream::consume(size_t bytes) {
  if (is_input_shared_) {
    fresh_input_.remove_prefix(bytes);
    return;
  }
  consumed_bytes_ += bytes;
  // Moving the rest down only when it is the smaller part keeps the cost of a long backlog linear.
  if (saved_input_.size() - consumed_bytes_ <= consumed_bytes_) {
    saved_input_.splice(0, consumed_bytes_, {});
    consumed_bytes_ = 0;
  }
  if (saved_input_.empty() && (saved_input_.is_on_disk() || budget_.is_overdrawn())) saved_input_.release();
  saved_input_.drop_resident_pages();
}

void ClientStream::take_replies() {
  if (!tls_) {
    sending_.swap(replies_);
    return;
  }
  sending_.append(tls_->unsent.view());
  tls_->unsent.release();
  try {
    for (size_t done = 0; done < replies_.size(); done += Buffer::kWindowBytes) {
      tls_->session.encrypt(replies_.view().substr(done, Buffer::kWindowBytes), sending_);
      replies_.drop_resident_pages();
      sending_.drop_resident_pages();
    }
  } catch (const net::Error& error) {
    owner_.on_tls_failure(error.what());
  }
  if (replies_.is_on_disk()) replies_.release();
  replies_.clear();
}

ClientStream::Sent ClientStream::send_some(IfFull if_full) {
  if (sending_.empty()) take_replies();
  if (is_peer_gone_) sent_bytes_ = sending_.size();
  const size_t size = std::min(sending_.size() - sent_bytes_, sending_.is_on_disk() ? Buffer::kWindowBytes : SIZE_MAX);
  uv_buf_t part = {sending_.data() + sent_bytes_, size};
  const size_t written = size == 0 ? 0 : static_cast<size_t>(std::max(uv_try_write(&socket_.stream, &part, 1), 0));
  sent_bytes_ += written;
  if (written == size) {
    note_sent();
    return {written};
  }

  size_t waiting = 0;
  if (if_full == IfFull::kWait) {
    waiting = std::min(size - written, sending_.is_on_disk() ? kMaxWaitingSpilledBytes : SIZE_MAX);
    sent_bytes_ += waiting;
    is_waiting_to_send_ = true;
    part = {part.base + written, waiting};
    const auto done = [](uv_write_t* write, int status) { of(write->handle).on_written(status); };
    if (const int status = uv_write(&write_, &socket_.stream, &part, 1, done); status != 0) on_written(status);
  }
  sending_.drop_resident_pages();
  return {.bytes = written + waiting, .is_socket_full = true};
}

void ClientStream::note_sent() {
  sending_.drop_resident_pages();
  if (sent_bytes_ < sending_.size()) return;
  sent_bytes_ = 0;
  if (sending_.is_on_disk() || budget_.is_overdrawn()) sending_.release();
  sending_.clear();
  // This way a client that keeps up only ever uses one of the two buffers.
  if (replies_.empty() && !are_replies_pinned_) sending_.swap(replies_);
}

void ClientStream::on_written(int status) {
  is_peer_gone_ = is_peer_gone_ || status != 0;
  is_waiting_to_send_ = false;
  note_sent();
  owner_.on_writable();
}

void ClientStream::finish() {
  if (tls_ && !is_closing()) {
    tls_->session.close(sending_);
    send_some();
  }
  close();
}

size_t ClientStream::unsent_bytes() const {
  return replies_.size() + sending_.size() - sent_bytes_ + uv_stream_get_write_queue_size(&socket_.stream);
}

void ClientStream::drop_resident_pages() {
  saved_input_.drop_resident_pages();
  replies_.drop_resident_pages();
}

void ClientStream::shrink_buffers(bool is_idle) {
  for (Buffer* buffer : {&saved_input_, &sending_, &replies_}) {
    if (buffer->empty() && (is_idle || buffer->capacity() > kMaxKeptBufferBytes)) buffer->release();
  }
}

bool ClientStream::has_failed_to_spill() const { return std::ranges::any_of(spaces_, &SpillingSpace::has_failed); }

LinkReport ClientStream::report(Bytes unix_socket_path) const {
  LinkReport report = {.unix_socket = socket_.handle.type == UV_NAMED_PIPE,
                       .pending_input_bytes = input().size(),
                       .unsent_bytes = unsent_bytes()};
  for (const SpillingSpace& space : spaces_) report.memory_bytes += space.heap_bytes();
  uv_fileno(&socket_.handle, &report.descriptor);
  if (report.unix_socket) {
    report.address = report.local_address = std::string(unix_socket_path) + ":0";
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
