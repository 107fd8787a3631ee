#pragma once

#include <uv.h>

#include <array>
#include <memory>

#include "base/spilling_space.h"
#include "net/link_report.h"
#include "net/tls.h"

namespace sardine {

// Carries one client's bytes over a TCP or Unix socket, with or without TLS. It buffers both directions, on disk if the
// budget is spent. It knows nothing about requests: the server and the gateway each give it an Owner that does.
class ClientStream {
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

  // Says what happens to the bytes that the socket does not take at once. With kWait, libuv sends them later. With
  // kReturn, they are left for the caller's next try.
  enum class IfFull : uint8_t { kWait, kReturn };
  struct Sent {
    size_t bytes = 0;
    bool is_socket_full = false;
  };

  // The owner writes its replies to `replies`, which must have no memory yet. Bytes are first read into `shared_input`,
  // which all the streams of one event loop may share.
  ClientStream(Owner& owner, BufferBudget& budget, Buffer& replies, Buffer& shared_input);
  ClientStream(const ClientStream&) = delete;
  ClientStream& operator=(const ClientStream&) = delete;

  // Takes the listener's next client, and returns whether that worked. The stream must be closed in either case.
  bool accept(uv_stream_t& listener, int64_t keepalive_seconds);
  void use_tls(const net::TlsContext& context) { tls_ = std::make_unique<Tls>(context); }
  void set_reading(bool reads);
  // Closes the socket without sending what is pending. Calling it again does nothing.
  void close();
  bool is_closing() const { return uv_is_closing(&socket_.handle) != 0; }

  // Returns the bytes that have arrived and have not been consumed. The view is good until consume() is called, or
  // until the event loop reads from any stream.
  Bytes input() const { return is_input_shared_ ? fresh_input_ : saved_input_.view().substr(consumed_bytes_); }
  void consume(size_t bytes);
  bool has_input_ended() const { return has_input_ended_; }
  // Returns whether the client has reset the connection. Replies to it are dropped from then on.
  bool is_peer_gone() const { return is_peer_gone_; }

  // Sends the next part of the replies. It must not be called while is_waiting_to_send().
  Sent send_some(IfFull if_full = IfFull::kWait);
  bool is_waiting_to_send() const { return is_waiting_to_send_; }
  // Returns whether earlier replies are partly sent, so that send_some() would go on with those.
  bool is_partway() const { return !sending_.empty(); }
  bool has_output() const { return is_partway() || !replies_.empty() || (tls_ && !tls_->unsent.empty()); }
  size_t unsent_bytes() const;
  // Tells a TLS client that nothing more is coming, and closes.
  void finish();
  // While this is on, the stream does not exchange the reply buffer's memory, since a running command is using it.
  void pin_replies(bool pins) { are_replies_pinned_ = pins; }

  // Buffers on disk take memory as they are read or written. This gives that memory back.
  void drop_resident_pages();
  // Frees the empty buffers that are large, or all the empty ones if the client is idle.
  void shrink_buffers(bool is_idle);
  // Returns whether a buffer needed the disk and could not have it.
  bool has_failed_to_spill() const;
  // A Unix socket has no address of its own, so the report gives the path for it.
  LinkReport report(Bytes unix_socket_path = {}) const;

 private:
  struct Tls {
    explicit Tls(const net::TlsContext& context) : session(context) {}

    net::TlsSession session;
    Buffer unsent;  // What the handshake has to send.
  };

  // Returns the stream that owns this libuv handle.
  static ClientStream& of(const void* handle) {
    return *static_cast<ClientStream*>(static_cast<const uv_handle_t*>(handle)->data);
  }
  void on_read(ssize_t count);
  void on_encrypted(Bytes received);
  void on_written(int status);
  // Moves the gathered replies into `sending_`, and encrypts them if TLS is in use.
  void take_replies();
  // Empties `sending_` if all of it has been sent.
  void note_sent();

  Owner& owner_;
  BufferBudget& budget_;
  Buffer& replies_;
  Buffer& shared_input_;
  union {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
  } socket_{};
  uv_write_t write_{};
  std::unique_ptr<Tls> tls_;
  // These supply the memory, or the disk, for `saved_input_`, `sending_` and `replies_`.
  std::array<SpillingSpace, 3> spaces_;

  // During on_input(), the input may still lie in the shared buffer. Only what is left of it afterwards is saved.
  bool is_input_shared_ = false;
  Bytes fresh_input_;  // This is the unconsumed input in the shared buffer.
  Buffer saved_input_;
  size_t consumed_bytes_ = 0;  // This many bytes at the front of `saved_input_` have been consumed.

  Buffer sending_;         // The replies that are on their way, while later ones gather in `replies_`.
  size_t sent_bytes_ = 0;  // This many bytes at the front of `sending_` have been sent or handed to libuv.

  bool is_reading_ = false;
  bool has_input_ended_ = false;
  bool is_peer_gone_ = false;
  bool is_waiting_to_send_ = false;
  bool are_replies_pinned_ = false;
};

}  // namespace sardine
