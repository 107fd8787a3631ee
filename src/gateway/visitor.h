#pragma once

#include <uv.h>

#include "gateway/round.h"
#include "resp/request_parser.h"

namespace sardine::gateway {

// One client's connection to the gateway.
class Visitor final : public Link {
 public:
  Visitor(Engine& engine, uv_stream_t& listener);
  Visitor(const Visitor&) = delete;
  Visitor& operator=(const Visitor&) = delete;
  ~Visitor() override { engine_.detach(session_); }

  void turn_away(Bytes error);

  bool has_requests() const { return may_have_requests_ && !session_.closing && !is_backed_up(); }
  // The input is not touched again until end_round().
  void add_requests_to(Round& round);
  void end_round();

  // Then it may be destroyed.
  bool is_closed() const { return closed_; }

  void close() override;
  void wake() override {}
  LinkReport report() override;

 private:
  uv_stream_t* stream() { return reinterpret_cast<uv_stream_t*>(&socket_); }
  bool is_backed_up() const;
  void on_read(ssize_t count);
  // Returns the error that ends the connection, if any.
  Bytes parse_requests();
  bool is_in_transaction(Words request);
  void send();
  void stop_replying();
  void close_if_finished();

  Engine& engine_;
  uv_tcp_t socket_{};
  uv_write_t write_{};
  Session session_;
  resp::RequestParser parser_;
  Buffer input_;
  size_t input_done_ = 0;
  std::vector<Bytes> words_;
  // For each parsed request, where its words and its bytes end.
  std::vector<std::pair<size_t, size_t>> request_ends_;
  Buffer sending_;
  size_t round_size_ = 16;
  bool in_transaction_ = false;
  bool may_have_requests_ = false;
  bool input_ended_ = false;
  bool is_peer_gone_ = false;
  bool closed_ = false;
};

}  // namespace sardine::gateway
