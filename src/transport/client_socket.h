#pragma once

#include <uv.h>

#include <memory>

#include "net/tls.h"
#include "transport/address.h"

namespace sardine {

// Reads and writes the TCP or Unix socket of a client or of another node, with or without TLS. It is attached to one
// event loop at a time, and only that loop's thread may use it.
class ClientSocket {
 public:
  // Says where the next input goes, and about how much of it may be read at once. If that is 0, the socket stops
  // reading.
  struct InputSpace {
    Buffer& buffer;
    size_t max_bytes;
  };
  static constexpr size_t kMaxReadBytes = size_t{64} * 1024;

  // The socket calls these from its event loop.
  class Listener {
   public:
    virtual ~Listener() = default;

    virtual InputSpace input_space() = 0;
    // This many bytes have been appended to the buffer that input_space() last gave.
    virtual void on_received(size_t bytes) = 0;
    virtual void on_input_ended(bool was_reset) = 0;
    virtual void on_tls_failure(Bytes reason) = 0;
    // The wait that send() reported is over.
    virtual void on_written(bool has_failed) = 0;
    // One of these two is the last call. After on_closed(), the socket may be destroyed.
    virtual void on_detached() = 0;
    virtual void on_closed() = 0;
  };

  // Says what send() does when the socket is full. With kWait, on_written() is called once there is room. With kReturn,
  // the caller tries again when it likes.
  enum class IfFull : uint8_t { kWait, kReturn };
  struct Sent {
    size_t bytes = 0;
    bool is_socket_full = false;
    bool is_waiting = false;  // Nothing may be sent until on_written() is called.
  };

  // Describes the connection as it was accepted.
  struct Ends {
    bool is_unix = false;
    Address peer;
    Address self;
  };

  ClientSocket() = default;
  ClientSocket(const ClientSocket&) = delete;
  ClientSocket& operator=(const ClientSocket&) = delete;

  // Takes the next client of `server`, on that socket's loop, and returns whether that worked. The socket must be
  // closed in either case.
  bool accept(uv_stream_t& server, Listener& listener, int64_t keepalive_seconds);
  // A socket that will connect() gives the arguments that net::TlsSession takes on a client.
  void use_tls(const net::TlsContext& context, const std::string& host = {}, bool checks_host = false) {
    tls_ = std::make_unique<Tls>(net::TlsSession(context, host, checks_host));
  }
  // Starts an outgoing connection, and returns whether that worked. on_written() follows once it is made, with its TLS
  // handshake, or has failed. The socket must be closed in either case. It comes from `source` where it can.
  bool connect(uv_loop_t& loop, const std::optional<Address>& peer, const std::optional<Address>& source,
               Listener& listener);
  // Any thread may call this once accept() has returned.
  const Ends& ends() const { return ends_; }
  // The descriptor changes when the socket is detached.
  int descriptor() const { return descriptor_; }

  void set_reading(bool reads);
  // Sends a front part of the bytes, and keeps no view of them. The next call must start with the bytes that were left.
  Sent send(Bytes bytes, IfFull if_full);
  // Tells a TLS client that nothing more is coming, and closes.
  void finish();
  void close();

  // Leaves the event loop but keeps the connection. on_detached() follows, after which any thread may call attach(). If
  // the process is out of descriptors, on_closed() follows instead.
  void detach();
  void attach(uv_loop_t& loop, Listener& listener);

 private:
  struct Tls {
    explicit Tls(net::TlsSession new_session) : session(std::move(new_session)) {}

    net::TlsSession session;
    Buffer unsent;  // This is what the session has made for the wire and the socket has not taken.
    // This many of the caller's bytes are in `unsent` or `waiting_`. They count as sent only once both are empty.
    size_t encrypted_bytes = 0;
    bool is_connecting = false;  // connect() has yet to report that the handshake is over.
  };

  // Returns the socket that owns this libuv handle.
  static ClientSocket& of(const void* handle) {
    return *static_cast<ClientSocket*>(static_cast<const uv_handle_t*>(handle)->data);
  }
  void init_handle(uv_loop_t& loop, Listener& listener);
  void on_connected(int status);
  void on_read(ssize_t count);
  void on_encrypted(Bytes received);
  Sent send_encrypted(Bytes bytes, IfFull if_full);
  // Returns how many bytes the socket took without waiting.
  size_t try_write(Bytes bytes);
  // Writes what it can of `tls_->unsent`, and returns whether that was all of it.
  bool flush_tls(IfFull if_full);
  // Has libuv write a copy of the bytes once the socket has room. Returns false, and drops them, if a read has found
  // the connection reset.
  bool write_later(Bytes bytes);
  void on_write_done(int status);

  Listener* listener_ = nullptr;
  union {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
  } socket_{};
  uv_write_t write_{};
  std::unique_ptr<Tls> tls_;
  Buffer* input_ = nullptr;  // This is the buffer that is being read into.
  Buffer waiting_;           // This is what libuv has been asked to write.
  Ends ends_;
  int descriptor_ = -1;
  bool is_awaited_ = false;  // send() has reported a wait. A TLS handshake may wait without that.
};

}  // namespace sardine
