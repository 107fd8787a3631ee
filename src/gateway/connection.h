#pragma once

#include "gateway/round.h"
#include "transport/client_stream.h"
#include "transport/request_reader.h"

namespace sardine::gateway {

// Serves one client of the gateway. Its requests wait in its stream until a round takes them. A round runs the waiting
// requests of all clients together.
class Connection final : public Link, ClientStream::Owner {
 public:
  // Accepts the listener's next client. All of a gateway's connections may have the same `shared_input`.
  Connection(ScratchEngine& scratch_engine, uv_stream_t& listener, Buffer& shared_input);
  ~Connection() override { engine_.detach(session_); }

  // Sends this error in place of serving the client, and closes.
  void turn_away(Bytes error);

  // Returns whether requests may be waiting, and the connection is neither closing nor far behind with its replies.
  bool has_requests() const;
  // Adds the next batch of waiting requests to the round. The round keeps views of the input, so the event loop must
  // not run again until end_round() has been called.
  void add_requests_to(Round& round);
  // Sends the replies that the round has written.
  void end_round();

  // Returns whether the socket has closed, after which the connection may be destroyed.
  bool is_closed() const { return is_closed_; }

  void close() override;
  void wake() override {}
  LinkReport report() override { return stream_.report(); }

 private:
  void on_input(size_t received_bytes) override;
  void on_input_ended() override;
  void on_tls_failure(Bytes /*reason*/) override { close(); }
  void on_writable() override { send(); }
  void on_closed() override { is_closed_ = true; }

  // Keeps track of MULTI, which the gateway does not support. Returns whether the request belongs to a transaction, and
  // so must be refused.
  bool is_in_transaction(Words request);
  // Sends as much of the replies as the socket takes. Once all are sent, it closes the connection if that is due.
  void send();

  Engine& engine_;
  const Clients& clients_;
  Session session_;
  ClientStream stream_;
  RequestReader reader_;
  RequestBatch batch_;
  // This says how many of the requests in `batch_` the current round has taken.
  size_t requests_in_round_ = 0;
  // This is the most requests that the next round may take. It shrinks when the replies are large.
  size_t round_size_ = 16;
  bool in_transaction_ = false;
  // This is false if the input is known to hold no complete request.
  bool may_have_requests_ = false;
  bool is_closed_ = false;
};

}  // namespace sardine::gateway
