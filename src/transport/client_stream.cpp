#include "transport/client_stream.h"

#include <algorithm>

namespace sardine {
namespace {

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
  loop_ = listener.loop;
  const bool is_accepted = socket_.accept(listener, *this, keepalive_seconds);
  descriptor_ = socket_.descriptor();
  return is_accepted;
}

void ClientStream::move_to(IoThreads& threads) {
  destination_ = &threads;
  is_moving_ = true;
  socket_.detach();
}

void ClientStream::move_back() {
  is_moving_ = true;
  lease_->detach();
}

// What was asked of the socket while it moved is done now.
void ClientStream::on_detached() {
  IoThread* thread = destination_ != nullptr ? destination_->choose() : nullptr;
  destination_ = nullptr;
  is_moving_ = false;
  descriptor_ = socket_.descriptor();
  if (thread != nullptr) {
    lease_.emplace(*thread, socket_, static_cast<IoThread::Client&>(*this));
  } else {
    lease_.reset();
    socket_.attach(*loop_, *this);
  }
  if (is_closing_) return tell_socket_to_close();
  tell_socket_to_read(is_reading_);
  owner_.on_writable();
}

void ClientStream::close() {
  if (is_closing_) return;
  is_closing_ = true;
  if (!is_moving_) tell_socket_to_close();
}

void ClientStream::finish() {
  if (is_closing_ || is_moving_) return close();
  is_closing_ = true;
  if (lease_) {
    lease_->finish();
  } else {
    socket_.finish();
  }
}

void ClientStream::tell_socket_to_close() {
  if (lease_) {
    lease_->close();
  } else {
    socket_.close();
  }
}

void ClientStream::on_closed() { owner_.on_closed(); }

void ClientStream::set_reading(bool reads) {
  reads = reads && !has_input_ended_;
  if (reads == is_reading_ || is_closing_) return;
  is_reading_ = reads;
  if (!is_moving_) tell_socket_to_read(reads);
}

void ClientStream::tell_socket_to_read(bool reads) {
  if (lease_) {
    lease_->set_reading(reads);
  } else {
    socket_.set_reading(reads);
  }
}

ClientSocket::InputSpace ClientStream::input_space() {
  shared_input_.clear();
  return {saved_input_.empty() ? shared_input_ : saved_input_, ClientSocket::kMaxReadBytes};
}

void ClientStream::on_received(size_t bytes) {
  if (saved_input_.empty()) {
    show_fresh_input(shared_input_.view());
  } else {
    owner_.on_input(bytes);
  }
}

void ClientStream::on_relayed(Bytes piece, const ParsedAhead& ahead) {
  if (is_closing_) return;
  if (are_buffers_pinned_) {
    late_input_ += piece;
    return owner_.on_input(piece.size());
  }
  parsed_ahead_ = ahead;
  if (saved_input_.empty()) {
    show_fresh_input(piece);
  } else {
    saved_input_.append(piece);
    owner_.on_input(piece.size());
  }
  parsed_ahead_ = {};
}

void ClientStream::show_fresh_input(Bytes input) {
  is_input_shared_ = true;
  fresh_input_ = input;
  owner_.on_input(input.size());
  is_input_shared_ = false;
  saved_input_.append(fresh_input_);
}

void ClientStream::on_input_ended(bool was_reset) {
  has_input_ended_ = true;
  is_peer_gone_ = is_peer_gone_ || was_reset;
  if (!is_closing_) owner_.on_input_ended();
}

void ClientStream::on_tls_failure(Bytes reason) {
  if (!is_closing_) owner_.on_tls_failure(reason);
}

void ClientStream::consume(size_t bytes) {
  if (is_input_shared_) {
    fresh_input_.remove_prefix(bytes);
    return;
  }
  consumed_bytes_ += bytes;
  if (!late_input_.empty()) {
    saved_input_.append(late_input_);
    std::string().swap(late_input_);
  }
  // Moving the rest down only when it is the smaller part keeps the cost of a long backlog linear.
  if (saved_input_.size() - consumed_bytes_ <= consumed_bytes_) {
    saved_input_.splice(0, consumed_bytes_, {});
    consumed_bytes_ = 0;
  }
  if (saved_input_.empty() && (saved_input_.is_on_disk() || budget_.is_overdrawn())) saved_input_.release();
  saved_input_.drop_resident_pages();
}

ClientStream::Sent ClientStream::send_some(IfFull if_full) {
  const size_t new_bytes = is_partway() ? 0 : replies_.size();
  if (!is_partway()) sending_.swap(replies_);
  const Bytes left = sending_.view().substr(sent_bytes_);
  const Bytes part = left.substr(0, sending_.is_on_disk() ? Buffer::kWindowBytes : Bytes::npos);
  if (is_peer_gone_ || part.empty()) {
    note_taken({left.size()});
    return {new_bytes};
  }
  if (lease_) {
    offered_bytes_ = part.size();
    lease_->send(part, sending_.is_on_disk() ? sending_.view() : Bytes());
    return {new_bytes};
  }
  const ClientSocket::Sent sent = socket_.send(part, if_full);
  note_taken(sent);
  return {new_bytes, sent.is_socket_full};
}

void ClientStream::await_writable() {
  if (offered_bytes_ == 0) return;
  is_writable_awaited_ = true;
  lease_->hurry();
}

void ClientStream::on_sent(ClientSocket::Sent sent) {
  offered_bytes_ = 0;
  note_taken(sent);
  if (!is_socket_full_ && (is_writable_awaited_ || has_output())) owner_.on_writable();
  is_writable_awaited_ = false;
}

void ClientStream::note_taken(ClientSocket::Sent sent) {
  is_socket_full_ = sent.is_waiting;
  sent_bytes_ += sent.bytes;
  sending_.drop_resident_pages();
  if (sent_bytes_ < sending_.size()) return;
  sent_bytes_ = 0;
  if (sending_.is_on_disk() || budget_.is_overdrawn() || is_sending_oversized_) sending_.release();
  is_sending_oversized_ = false;
  sending_.clear();
  // This way a client that keeps up only ever uses one of the two buffers.
  if (replies_.empty() && !are_buffers_pinned_) sending_.swap(replies_);
}

void ClientStream::on_written(bool has_failed) {
  is_peer_gone_ = is_peer_gone_ || has_failed;
  is_socket_full_ = false;
  owner_.on_writable();
}

// What an I/O thread has been asked to send counts as sent until it says otherwise.
size_t ClientStream::unsent_bytes() const { return replies_.size() + sending_.size() - sent_bytes_ - offered_bytes_; }

void ClientStream::drop_resident_pages() {
  saved_input_.drop_resident_pages();
  replies_.drop_resident_pages();
}

void ClientStream::shrink_buffers(bool is_idle) {
  for (Buffer* buffer : {&saved_input_, &sending_, &replies_}) {
    if (buffer->empty() && (is_idle || buffer->capacity() > kMaxKeptBufferBytes)) buffer->release();
  }
  // An I/O thread may not report the last send until the next request, so that buffer may never be found empty.
  is_sending_oversized_ = offered_bytes_ > 0 && sending_.capacity() > kMaxKeptBufferBytes;
}

bool ClientStream::has_failed_to_spill() const { return std::ranges::any_of(spaces_, &SpillingSpace::has_failed); }

LinkReport ClientStream::report(Bytes unix_socket_path) const {
  const ClientSocket::Ends& ends = socket_.ends();
  LinkReport report = {.descriptor = is_closing_ ? -1 : descriptor_,
                       .unix_socket = ends.is_unix,
                       .from_this_machine = ends.is_unix || ends.peer.is_loopback(),
                       .pending_input_bytes = input().size(),
                       .unsent_bytes = unsent_bytes()};
  for (const SpillingSpace& space : spaces_) report.memory_bytes += space.heap_bytes();
  report.address = ends.is_unix ? std::string(unix_socket_path) + ":0" : ends.peer.text();
  report.local_address = ends.is_unix ? report.address : ends.self.text();
  return report;
}

}  // namespace sardine
