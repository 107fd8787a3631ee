#pragma once

#include <list>
#include <set>

#include "base/log.h"
#include "engine/clients.h"
#include "engine/engine.h"
#include "persist/persistence.h"
#include "transport/client_stream.h"
#include "transport/request_reader.h"

namespace sardine {

class Connection;

// Holds what the connections of one server share.
struct ConnectionContext {
  Engine& engine;
  Keyspace& keyspace;
  Clients& clients;
  Persistence& persistence;

  std::list<Connection> connections;
  // These have replies to send at the end of this turn of the loop, in one write each.
  std::vector<Connection*> to_flush;
  // These have a request that is being held back.
  std::deque<Connection*> held;
  // These belong to replicas. `fed_offset` is where the replication stream stood when they were last fed within a turn.
  std::set<Connection*> replicas;
  uint64_t fed_offset = 0;
  // This is the one whose requests are being run, if any. The loop may turn meanwhile: see Host::serve_others().
  Connection* running = nullptr;
  // The connections take turns to read into this buffer, and to parse into this batch.
  Buffer shared_input;
  RequestBatch batch;
};

// Runs one client's requests on the engine, sends the replies once the log has their writes, and enforces the limits on
// clients. It removes itself from the context when it has closed.
class Connection final : public Link, ClientStream::Owner {
 public:
  // Accepts the listener's next client. Returns null if that fails.
  static Connection* accept(ConnectionContext& context, uv_stream_t& listener);

  explicit Connection(ConnectionContext& context);

  // Begins to serve the client. If `tls` is not null, the client must speak TLS. If `threads` is not null, one of them
  // runs its socket.
  void start(const net::TlsContext* tls, IoThreads* threads);
  // Sends this error in place of serving the client, and closes.
  void turn_away(Bytes error);

  // Sends what it can of the replies. The server calls this for those in `to_flush`.
  void flush();
  // Tries again to run the request that was held back.
  void resume();
  // While it is suspended, nothing is read, sent or closed, so that the running request's words stay where they are.
  void set_suspended(bool suspended);
  // Enforces the time limits, and frees idle buffers. Call it about ten times a second.
  void tick();

  void close() override;
  bool has_hung_up() const override { return close_requested_; }
  void wake() override;
  LinkReport report() override;

 private:
  using IfFull = ClientStream::IfFull;

  void on_input(size_t received_bytes) override;
  void on_input_ended() override;
  void on_tls_failure(Bytes reason) override;
  void on_writable() override;
  void on_closed() override;

  const Settings& settings() const { return context_.keyspace.settings; }
  int64_t now_ms() const { return context_.keyspace.now.recent_ms(); }
  bool is_waiting() const { return session_.held || session_.blocked; }
  // Returns whether requests must not run now, because the session is waiting or has too many unsent replies.
  bool is_paused() const;
  // Starts or stops reading from the socket, to suit the connection's state.
  void update_reading();
  // Notes that the client can no longer be reached. It closes the connection if the client is blocked or is a replica.
  void abandon();

  void run_input();
  // Runs one batch of requests and removes them from `input`. Returns whether more whole requests may follow.
  bool run_batch(Bytes& input);
  void request_flush();
  // Sends the next part of the replies, and returns whether the socket took all that it was offered.
  bool send_some(IfFull if_full);
  // Feeds the replicas in the middle of a turn of the loop, if enough writes have gathered.
  void feed_replicas_if_due();
  // Sends this replica what its Feed supplies, until the socket is full or a bounded amount has gone.
  void feed(IfFull if_full);

  void enforce_input_limit();
  void enforce_memory_limit();
  void enforce_output_limit();
  // Logs the reason, and closes the connection.
  void drop(log::Level level, Bytes reason);

  ConnectionContext& context_;
  std::list<Connection>::iterator self_;  // This is its place in the context's `connections`.
  Session session_;
  ClientStream stream_;
  RequestReader reader_;
  bool flush_requested_ = false;
  bool woken_ = false;             // wake() has been called, so the next flush() first runs the waiting requests.
  bool fed_in_this_turn_ = false;  // feed_replicas_if_due() has fed this replica since its last flush().
  bool suspended_ = false;
  bool close_requested_ = false;
  bool read_since_tick_ = false;
  size_t unsent_at_last_tick_ = 0;
  std::optional<int64_t> over_soft_limit_since_ms_;
};

}  // namespace sardine
