#pragma once

#include "client/batch.h"
#include "net/socket.h"

namespace sardine::client {

// Holds the settings with which every connection is set up.
struct Login {
  std::string user;
  std::optional<std::string> password;
  std::string database;
  std::optional<net::TlsContext> tls;
  bool spares_eviction_order = false;
};

// Reports that the server has rejected the login, so that trying again would not help.
class Refused : public net::Error {
 public:
  using net::Error::Error;
};

// Represents one server and the connection to it. Failures throw net::Error.
class Node {
 public:
  // The node does not connect until it is used. `login` must outlive it.
  Node(net::Endpoint endpoint, const Login& login) : endpoint_(std::move(endpoint)), login_(login) {}

  const net::Endpoint& endpoint() const { return endpoint_; }
  bool is_connected() const { return socket_.has_value(); }

  // Returns the socket, first connecting and logging in if need be. If the server has closed the connection since its
  // last use, that is noticed here, before anything is sent. The reference is good until the node disconnects.
  net::Socket& ready_socket();
  void disconnect() { socket_.reset(); }

  // Sends one request and waits for its reply, which may be an error. The reply is good until the next call() or
  // ready_socket().
  resp::Reply call(std::initializer_list<Bytes> words);

 private:
  void connect();
  // Sends one request on the open socket, and waits for its reply. A failure closes the connection.
  resp::Reply exchange(std::span<const Bytes> words);

  net::Endpoint endpoint_;
  const Login& login_;
  std::optional<net::Socket> socket_;
  // This receives bytes from the socket.
  Buffer inbox_;
  // This holds the last reply, into which the result of call() points.
  std::string reply_;
};

}  // namespace sardine::client
