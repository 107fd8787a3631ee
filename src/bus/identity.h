// Defines how a node is named and reached. These texts come from other nodes, and are written to nodes.conf and to
// replies, so each is checked first.
#pragma once

#include <algorithm>
#include <string>

#include "base/ascii.h"
#include "base/random.h"

namespace sardine::bus {

// A node's id is 40 lower-case letters and digits. So is a shard's.
using NodeId = std::string;
inline constexpr size_t kIdBytes = 40;
inline constexpr size_t kIpBytes = 46;  // This is the room for an address in a message, with the zero that ends it.
inline constexpr int64_t kBusPortOffset = 10'000;

inline bool is_id(Bytes text) {
  return text.size() == kIdBytes && std::ranges::all_of(text, [](char c) { return is_digit(c) || is_lower(c); });
}

inline NodeId random_id(Random& random) {
  NodeId id(kIdBytes, '0');
  for (char& digit : id) digit = "0123456789abcdef"[random.below(16)];
  return id;
}

// Says where a node listens. A port is 0 if it is closed, and the IP address is empty if it is unknown.
struct NodeAddress {
  bool operator==(const NodeAddress&) const = default;

  uint16_t client_port(bool for_tls) const { return for_tls ? tls_port : plain_port; }
  // Messages and nodes.conf give first the port that matches tls-cluster, and then the other.
  void set_ports(bool uses_tls, uint16_t main_port, uint16_t other_port) {
    tls_port = uses_tls ? main_port : other_port;
    plain_port = uses_tls ? other_port : main_port;
  }

  std::string ip;  // It may be a host name, if that is what the node announces.
  uint16_t plain_port = 0;
  uint16_t tls_port = 0;
  uint16_t bus_port = 0;
};

}  // namespace sardine::bus
