#pragma once

#include <uv.h>

#include <list>
#include <set>

#include "base/log.h"
#include "base/spilling_space.h"
#include "engine/engine.h"
#include "net/tls.h"
#include "resp/request_parser.h"

namespace sardine {

class Connection;

// What the connections of one server share.
struct ConnectionContext {
  explicit ConnectionContext(Engine& shared_engine) : engine(shared_engine) {}

  Engine& engine;
  std::list<Connection> connections;
  // Those with replies to send at the end of this turn of the loop, in one write each.
  std::vector<Connection*> to_flush;
  // Those whose next request is held back.
  std::deque<Connection*> held;
  // Those of replicas, and where the stream stood when they were last fed in the middle of a turn.
  std::set<Connection*> fed;
  uint64_t fed_offset = 0;
  // The one whose requests are being run, if any. The event loop may turn meanwhile: see Host::serve_others().
  Connection* running = nullptr;
  // Requests are parsed straight from here. A connection copies only what it cannot run yet.
  Buffer input;
  std::vector<Bytes> words;
};

// Carries one session's requests and replies over a TCP or Unix socket. It removes itself from the context once closed.
class Connection final : public Link {
 public:
  // Accepts the listener's next client. Returns nothing if that fails.
  static Connection* accept(ConnectionContext& context, uv_stream_t& listener);

  explicit Connection(ConnectionContext& context);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // With a context, the client speaks TLS.
  void start(const net::TlsContext* tls);
  // Sends this error in place of serving the client.
  void turn_away(Bytes error);

  void flush();
  void close() override;
  bool has_hung_up() const override { return close_requested_; }
  void wake() override;
  LinkReport report() override;

  // Tries again to run what was held back.
  void resume();
  // While it is suspended, nothing is read, sent or closed, so that the running request stays where it is.
  void set_suspended(bool suspended);
  // Call about ten times a second: enforces the time limits, and frees buffers that are not earning their keep.
  void tick();

 private:
  uv_stream_t* stream() { return &socket_.stream; }
  static Connection& of(const void* handle) {
    return *static_cast<Connection*>(static_cast<const uv_handle_t*>(handle)->data);
  }

  // Reading stops while the connection is suspended, and while it is held with much waiting.
  void update_reading();
  uv_buf_t read_space();
  void on_read(ssize_t count);
  void take_encrypted(Bytes received);
  void on_written(int status);
  void on_closed();
  void abandon();

  void run_saved_input();
  Bytes run_requests(Bytes input);
  bool run_batch(Bytes& input);
  bool is_waiting() const { return session_.held || session_.blocked; }
  bool is_paused();
  void request_flush();

  void gather_replies();
  // What the socket does not take is handed to libuv, or else left for the caller's next try.
  enum class IfFull : uint8_t { kWait, kReturn };
  bool send_some(IfFull if_full = IfFull::kWait);
  void feed_replicas_if_due();
  void feed(IfFull if_full);
  void note_sent();

  size_t unsent_bytes();
  size_t memory_bytes();
  void enforce_memory_limit();
  void enforce_input_limit();
  void enforce_output_limit();
  void drop(log::Level level, Bytes reason);

  ConnectionContext& context_;
  std::list<Connection>::iterator self_;
  union {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
  } socket_{};
  uv_write_t write_{};

  std::array<SpillingSpace, 3> spaces_;
  struct Tls {
    explicit Tls(const net::TlsContext& context) : session(context) {}

    net::TlsSession session;
    Buffer unsent;  // What reading has given it to say.
  };
  std::unique_ptr<Tls> tls_;
  Session session_;
  resp::RequestParser parser_;
  Buffer saved_input_;
  size_t saved_input_done_ = 0;
  Buffer sending_;  // Replies on their way, while later ones gather in the session.
  size_t sending_done_ = 0;
  bool socket_is_full_ = false;  // And libuv holds a part of `sending_`.
  bool flush_requested_ = false;
  bool woken_ = false;
  bool fed_in_this_turn_ = false;
  bool reading_ = false;
  bool suspended_ = false;
  bool close_requested_ = false;
  bool input_ended_ = false;
  bool read_lately_ = false;
  size_t unsent_at_last_tick_ = 0;
  std::optional<int64_t> over_soft_limit_since_ms_;
};

}  // namespace sardine
