// These functions say which texts may name a node of a Cluster. None of them can end a field of nodes.conf or of
// CLUSTER NODES, and all may be empty.
#pragma once

#include <algorithm>

#include "base/ascii.h"

namespace sardine::config {

inline constexpr size_t kMaxNodeNameBytes = 255;
inline constexpr size_t kMaxAnnouncedIpBytes = 45;

inline bool is_host_name(Bytes text) {
  const auto is_allowed = [](char c) { return is_alphanumeric(c) || c == '-' || c == '.'; };
  return text.size() <= kMaxNodeNameBytes && std::ranges::all_of(text, is_allowed);
}

// People put host names in cluster-announce-ip too.
inline bool is_announced_ip(Bytes text) {
  const auto is_allowed = [](char c) { return is_alphanumeric(c) || Bytes("-._:%").find(c) != Bytes::npos; };
  return text.size() <= kMaxAnnouncedIpBytes && std::ranges::all_of(text, is_allowed);
}

inline bool is_node_name(Bytes text) {
  const auto is_allowed = [](char c) {
    return is_alphanumeric(c) || static_cast<uint8_t>(c) >= 0x80 || Bytes("-._/").find(c) != Bytes::npos;
  };
  return text.size() <= kMaxNodeNameBytes && std::ranges::all_of(text, is_allowed);
}

}  // namespace sardine::config
