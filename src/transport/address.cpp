#include "transport/address.h"

#include <fmt/core.h>

#include <array>
#include <cstring>

namespace sardine {

std::optional<Address> Address::resolve(const std::string& host, int64_t port) {
  const bool ipv6 = host.find(':') != std::string::npos;
  const addrinfo wanted = {.ai_flags = AI_PASSIVE, .ai_family = ipv6 ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM};
  const char* name = host == "*" || host == "::*" ? nullptr : host.c_str();
  addrinfo* found = nullptr;
  if (getaddrinfo(name, std::to_string(port).c_str(), &wanted, &found) != 0) return std::nullopt;
  Address address;
  std::memcpy(&address.socket_, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  return address;
}

Address Address::of_peer(const uv_tcp_t& socket) {
  Address address;
  int size = sizeof address.socket_;
  uv_tcp_getpeername(&socket, &address.socket_.any, &size);
  return address;
}

Address Address::of_self(const uv_tcp_t& socket) {
  Address address;
  int size = sizeof address.socket_;
  uv_tcp_getsockname(&socket, &address.socket_.any, &size);
  return address;
}

bool Address::is_loopback() const {
  if (is_ipv6()) return IN6_IS_ADDR_LOOPBACK(&socket_.v6.sin6_addr);
  return socket_.any.sa_family == AF_INET && ntohl(socket_.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

std::string Address::text() const {
  if (is_ipv6()) return fmt::format("[{}]:{}", ip(), ntohs(socket_.v6.sin6_port));
  return fmt::format("{}:{}", ip(), ntohs(socket_.v4.sin_port));
}

std::string Address::ip() const {
  std::array<char, INET6_ADDRSTRLEN> host = {'?'};
  uv_ip_name(raw(), host.data(), host.size());
  return host.data();
}

}  // namespace sardine
