#pragma once

#include <uv.h>

#include <vector>

#include "config/settings.h"

namespace sardine {

// Owns the sockets that clients connect to. `on_client` is called when one of them has a client to accept.
class Listeners {
 public:
  Listeners(uv_loop_t& loop, uv_connection_cb on_client) : loop_(loop), on_client_(on_client) {}
  Listeners(const Listeners&) = delete;
  Listeners& operator=(const Listeners&) = delete;

  // Each opens the sockets of one kind that the settings ask for, and throws std::runtime_error if it cannot. All but
  // the last start by closing the sockets of their kind that are open.
  void open_tcp(const Settings& settings) { open_tcp(settings, settings.port); }
  void open_tcp(const Settings& settings, int64_t port) { open(tcp_, port, settings); }
  void open_tls(const Settings& settings);
  void open_unix(const Settings& settings);
  // Closes all the sockets, and removes the Unix socket's file. The loop must run once more to free them.
  void close();

  bool empty() const { return tcp_.empty() && tls_.empty() && unix_.empty(); }
  bool is_for_tls(const uv_stream_t& listener) const;

 private:
  using Sockets = std::vector<uv_any_handle*>;

  static void close(Sockets& sockets);
  void open(Sockets& sockets, int64_t port, const Settings& settings);
  // Adds a socket that listens on this host and port to `sockets`. Returns 0, or a libuv error code.
  int listen_on(Sockets& sockets, const std::string& host, int64_t port, const Settings& settings);

  uv_loop_t& loop_;
  uv_connection_cb on_client_;
  // The loop frees each socket, some time after it is closed.
  Sockets tcp_;
  Sockets tls_;
  Sockets unix_;
};

}  // namespace sardine
