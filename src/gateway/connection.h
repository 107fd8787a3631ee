#pragma once

#include "gateway/planner.h"
#include "gateway/stage.h"
#include "transport/client_stream.h"
#include "transport/request_reader.h"

namespace sardine::gateway {

// Serves one client of the gateway. It takes a batch of requests from the input, has the lanes and jobs run them in
// order, and sends the replies.
class Connection final : public Link, ClientStream::Owner, Lane::Listener, Subscriptions::Listener {
 public:
  // Holds what all of a gateway's connections may use in turn.
  struct Commons {
    Buffer input;
    RequestBatch batch;
    // These are the connections on which advance() is due.
    std::vector<Connection*> ready;
  };

  // Accepts the listener's next client.
  Connection(Shared& shared, Commons& commons, uv_stream_t& listener);
  ~Connection() override;

  // Sends this error in place of serving the client, and closes.
  void turn_away(Bytes error);
  // Sends the replies that are due, and starts the next requests.
  void advance();
  // Returns whether the socket has closed and no request is in progress, after which the connection may be destroyed.
  bool is_finished() const { return is_closed_ && !is_busy() && !is_ready_; }

  void close() override;
  void wake() override;
  LinkReport report() override { return stream_.report(); }

 private:
  void on_input(size_t received_bytes) override;
  void on_input_ended() override;
  void on_tls_failure(Bytes /*reason*/) override { close(); }
  void on_writable() override { wake(); }
  void on_closed() override;
  void on_lane_done() override;
  void on_message(resp::Reply message) override;
  void on_subscriptions_lost() override { close(); }

  bool is_busy() const { return lanes_awaited_ > 0 || job_fiber_ != nullptr; }
  // Returns whether requests may be waiting, and the connection is neither closing nor far behind with its replies.
  bool may_take_requests() const;
  // Puts the next requests on the agenda, which must be empty.
  void take_requests();
  // Replaces `requests_` with the next batch from the input.
  void read_batch();
  void write_replies();
  void start_job();
  // Gives up a command that blocks, now or later, since nobody would get what it pops.
  void abandon();
  // Sends as much of the replies as the socket takes. Once all are sent, it closes the connection if that is due.
  void send();

  Shared& shared_;
  Commons& commons_;
  ClientState client_;
  ClientStream stream_;
  RequestReader reader_;
  Agenda agenda_;
  Planner planner_;
  Stage stage_;

  // The stream's input moves as more arrives, so the batch's bytes are copied to here.
  Buffer batch_bytes_;
  std::vector<Bytes> words_;
  std::vector<Words> requests_;
  size_t requests_taken_ = 0;
  std::string protocol_error_;  // If this is not empty, it follows the batch.
  // This is the most requests that the next batch may have. It shrinks when the replies are large.
  size_t batch_size_ = 16;
  size_t batch_reply_bytes_ = 0;
  int64_t taken_at_us_ = 0;

  size_t lanes_awaited_ = 0;
  Fibers::Fiber* job_fiber_ = nullptr;
  bool is_job_blocking_ = false;
  // This is false if the input is known to hold no complete request.
  bool may_have_input_ = false;
  bool is_ready_ = false;
  bool is_closed_ = false;
};

}  // namespace sardine::gateway
