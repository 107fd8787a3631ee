#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstdint>

namespace sardine::net {

inline constexpr int64_t kUsualKeepaliveSeconds = 300;

// Turns on TCP keepalive, unless `idle_seconds` is 0. A silent peer is probed after that many seconds. The connection
// is dropped only if it stays silent for as long again. libuv's own setting would give up after ten more seconds, which
// is shorter than many outages.
inline void keep_alive(int descriptor, int64_t idle_seconds) {
  constexpr int kProbes = 3;
  constexpr int64_t kMostSeconds = 32'767;  // Linux takes no more.
  const auto set = [&](int level, int option, int value) {
    setsockopt(descriptor, level, option, &value, sizeof value);
  };
  const auto idle = static_cast<int>(std::min(idle_seconds, kMostSeconds));
  if (idle == 0) return;
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, idle);
  set(IPPROTO_TCP, TCP_KEEPINTVL, std::max(idle / kProbes, 1));
  set(IPPROTO_TCP, TCP_KEEPCNT, kProbes);
}

}  // namespace sardine::net
