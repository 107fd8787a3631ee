#pragma once

#include <array>
#include <chrono>
#include <functional>

#include "client/batch.h"
#include "net/socket.h"

namespace sardine::client {

// Holds the settings with which every connection is set up.
struct Login {
  std::string user;
  std::optional<std::string> password;
  std::string database;
  std::optional<net::TlsContext> tls;
  // This is the host that the user named. A node that is known only by its IP address may have a certificate for it.
  std::string named_host;
  bool spares_eviction_order = false;
  // If this is set, it is given a sentence whenever a node stops answering, or answers again.
  std::function<void(Bytes)> report_health;
};

// Reports that the server has rejected the login, so that trying again would not help.
class Refused : public net::Error {
 public:
  using net::Error::Error;
};

// Represents one server, its idle connections and its health. Failures throw net::Error. Several fibers may use a node
// at once, since each borrows a connection of its own.
class Node {
 public:
  static constexpr int kConnectTimeoutMs = 3000;
  using Socket = std::unique_ptr<net::Socket>;

  // The node does not connect until it is used. `login` must outlive it.
  Node(net::Endpoint endpoint, const Login& login) : endpoint_(std::move(endpoint)), login_(login) {}

  const net::Endpoint& endpoint() const { return endpoint_; }
  bool is_connected() const { return !idle_[0].empty(); }

  // Returns an idle connection, or a new one that has logged in. If the server has closed an idle connection, that is
  // noticed here, before anything is sent.
  Socket borrow(Protocol protocol = Protocol::kResp2, int timeout_ms = kConnectTimeoutMs);
  // Takes back a connection on which no reply is due.
  void give_back(Socket socket, Protocol protocol = Protocol::kResp2);
  // Closes the idle connections.
  void disconnect() { idle_ = {}; }

  // Sends one request and waits for its reply, which may be an error. The reply is good until the next call() returns.
  resp::Reply call(std::initializer_list<Bytes> words);

  // Returns whether the node has just failed, or is keeping a request waiting.
  bool is_stalled() const { return overdue_requests > 0 || std::chrono::steady_clock::now() < shunned_until_; }
  void note_failure(Bytes reason);
  // Reports the node as unhealthy, unless that has been done since it last answered.
  void report_trouble(Bytes reason);
  void note_answer();

  size_t overdue_requests = 0;
  // This is true if retries on this node were last given up. Later requests are then retried only briefly.
  bool is_given_up = false;
  // This is true if the node was a primary, and another has taken its place.
  bool is_replaced = false;

 private:
  Socket open(int timeout_ms);
  void log_in(net::Socket& socket, Protocol protocol);
  // Sends one request and waits for its reply, which it keeps in `reply_`.
  resp::Reply exchange(net::Socket& socket, std::span<const Bytes> words);

  net::Endpoint endpoint_;
  const Login& login_;
  std::array<std::vector<Socket>, 2> idle_;  // Indexed by Protocol.
  // Bytes that arrive on an idle connection are put here, and never read.
  Buffer stray_bytes_;
  std::string reply_;
  // This is true once the node has shown a certificate for its own IP address.
  bool has_own_certificate_ = false;
  bool is_reported_ = false;
  std::chrono::steady_clock::time_point shunned_until_;
};

}  // namespace sardine::client
