#pragma once

#include <array>
#include <optional>

#include "net/link_report.h"
#include "transport/io_threads.h"

namespace sardine {

// Buffers one client's bytes in both directions, on disk if the budget is spent. Its socket runs on the same event
// loop, or on an I/O thread. It knows nothing about requests: the server and the gateway each give it an Owner that
// does.
class ClientStream final : ClientSocket::Listener, IoThread::Client {
 public:
  // The stream calls these from the event loop.
  class Owner {
   public:
    virtual ~Owner() = default;

    // This many bytes have arrived, and input() has grown.
    virtual void on_input(size_t received_bytes) = 0;
    // The client will send no more. has_input_ended() is true from now on.
    virtual void on_input_ended() = 0;
    virtual void on_tls_failure(Bytes reason) = 0;
    // A send that had to wait is over, so there is room for another.
    virtual void on_writable() = 0;
    // This is the last call. The stream may be destroyed in it.
    virtual void on_closed() = 0;
  };

  using IfFull = ClientSocket::IfFull;
  struct Sent {
    size_t new_bytes = 0;  // This many bytes of replies have begun their way.
    bool is_socket_full = false;
  };

  // The owner writes its replies to `replies`, which must have no memory yet. Bytes are first read into `shared_input`,
  // which all the streams of one event loop may share.
  ClientStream(Owner& owner, BufferBudget& budget, Buffer& replies, Buffer& shared_input);
  ClientStream(const ClientStream&) = delete;
  ClientStream& operator=(const ClientStream&) = delete;

  // Takes the listener's next client, and returns whether that worked. The stream must be closed in either case.
  bool accept(uv_stream_t& listener, int64_t keepalive_seconds);
  void use_tls(const net::TlsContext& context) { socket_.use_tls(context); }
  // These move the socket to an I/O thread, if one is to be had, and back to the stream's own loop. Nothing may be on
  // its way. The stream waits to send until the socket has arrived.
  void move_to(IoThreads& threads);
  void move_back();
  bool is_on_io_thread() const { return lease_.has_value(); }
  // Input that an I/O thread has already read still arrives after reading has stopped.
  void set_reading(bool reads);
  // Closes the socket without sending what is pending. Calling it again does nothing.
  void close();
  bool is_closing() const { return is_closing_; }

  // Returns the bytes that have arrived and have not been consumed. The view is good until consume() is called, or
  // until the event loop reads from any stream.
  Bytes input() const { return is_input_shared_ ? fresh_input_ : saved_input_.view().substr(consumed_bytes_); }
  // During on_input(), this may hold requests from the end of input(). Otherwise it is empty.
  const ParsedAhead& parsed_ahead() const { return parsed_ahead_; }
  void consume(size_t bytes);
  bool has_input_ended() const { return has_input_ended_; }
  // Returns whether the client has reset the connection. Replies to it are dropped from then on.
  bool is_peer_gone() const { return is_peer_gone_; }

  // Sends the next part of the replies. It must not be called while is_waiting_to_send().
  Sent send_some(IfFull if_full = IfFull::kWait);
  bool is_waiting_to_send() const { return is_socket_full_ || offered_bytes_ > 0 || is_moving_; }
  // An I/O thread is in no haste to report a send that went well. This asks for on_writable() once the wait is over.
  void await_writable();
  // Returns whether earlier replies are partly sent, so that send_some() would go on with those.
  bool is_partway() const { return !sending_.empty(); }
  bool has_output() const { return is_partway() || !replies_.empty() || is_socket_full_; }
  size_t unsent_bytes() const;
  // Tells a TLS client that nothing more is coming, and closes.
  void finish();
  // While this is on, a running command is using input() and the reply buffer, so the stream moves neither. Input that
  // arrives meanwhile joins input() at the next consume().
  void pin_buffers(bool pins) { are_buffers_pinned_ = pins; }

  // Buffers on disk take memory as they are read or written. This gives that memory back.
  void drop_resident_pages();
  // Frees the empty buffers that are large, or all the empty ones if the client is idle.
  void shrink_buffers(bool is_idle);
  // Returns whether a buffer needed the disk and could not have it.
  bool has_failed_to_spill() const;
  // A Unix socket has no address of its own, so the report gives the path for it.
  LinkReport report(Bytes unix_socket_path = {}) const;

 private:
  ClientSocket::InputSpace input_space() override;
  void on_received(size_t bytes) override;
  void on_relayed(Bytes piece, const ParsedAhead& ahead) override;
  void on_sent(ClientSocket::Sent sent) override;
  void on_input_ended(bool was_reset) override;
  void on_tls_failure(Bytes reason) override;
  void on_written(bool has_failed) override;
  void on_detached() override;
  void on_closed() override;

  // Shows the owner input that lies outside the stream, and saves what the owner leaves of it.
  void show_fresh_input(Bytes input);
  void tell_socket_to_read(bool reads);
  void tell_socket_to_close();
  // Counts the bytes that the socket has taken, and empties `sending_` if that is all of it.
  void note_taken(ClientSocket::Sent sent);

  Owner& owner_;
  BufferBudget& budget_;
  Buffer& replies_;
  Buffer& shared_input_;
  uv_loop_t* loop_ = nullptr;
  int descriptor_ = -1;  // This is a copy, since the socket may be changing its own on another thread.

  // These supply the memory, or the disk, for `saved_input_`, `sending_` and `replies_`.
  std::array<SpillingSpace, 3> spaces_;

  // During on_input(), the input may still lie in the shared buffer. Only what is left of it afterwards is saved.
  bool is_input_shared_ = false;
  Bytes fresh_input_;  // This is the unconsumed input in the shared buffer.
  Buffer saved_input_;
  size_t consumed_bytes_ = 0;  // This many bytes at the front of `saved_input_` have been consumed.

  Buffer sending_;            // The replies that are on their way, while later ones gather in `replies_`.
  size_t sent_bytes_ = 0;     // This many bytes at the front of `sending_` have been sent.
  size_t offered_bytes_ = 0;  // An I/O thread has been asked to send this many more, and has not yet answered.

  ParsedAhead parsed_ahead_;
  std::string late_input_;            // This arrived while the buffers were pinned.
  IoThreads* destination_ = nullptr;  // The socket is moving to one of these.
  std::optional<IoThread::Lease> lease_;

  bool is_moving_ = false;
  bool is_closing_ = false;
  bool is_reading_ = false;
  bool has_input_ended_ = false;
  bool is_peer_gone_ = false;
  bool is_socket_full_ = false;  // The socket will call on_written().
  bool is_writable_awaited_ = false;
  bool is_sending_oversized_ = false;
  bool are_buffers_pinned_ = false;

  ClientSocket socket_;
};

}  // namespace sardine
