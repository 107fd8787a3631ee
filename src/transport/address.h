#pragma once

#include <uv.h>

#include <optional>
#include <string>

namespace sardine {

// Holds an IPv4 or IPv6 address and a port.
class Address {
 public:
  // Looks up a host, and returns nothing if that fails. As in `bind`, "*" and "::*" stand for every interface.
  static std::optional<Address> resolve(const std::string& host, int64_t port);
  // These return the two ends of a connection. If the socket has failed, the result is neither IPv4 nor IPv6.
  static Address of_peer(const uv_tcp_t& socket);
  static Address of_self(const uv_tcp_t& socket);

  const sockaddr* raw() const { return &socket_.any; }
  bool is_ipv6() const { return socket_.any.sa_family == AF_INET6; }
  bool is_loopback() const;
  // Returns text such as "127.0.0.1:6379" or "[::1]:6379".
  std::string text() const;
  // Returns text such as "127.0.0.1" or "::1".
  std::string ip() const;

 private:
  union {
    sockaddr_in6 v6;
    sockaddr_in v4;
    sockaddr any;
  } socket_{};
};

}  // namespace sardine
