#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sardine {

// The values of the configuration directives, under their names.
struct Settings {
  std::vector<std::string> bind = {"127.0.0.1", "-::1"};
  int64_t port = 6379;
  int64_t tcp_backlog = 511;
  int64_t tcp_keepalive = 300;
  std::string unixsocket;
  bool protected_mode = true;
  std::string requirepass;
  int64_t databases = 16;
  int64_t maxclients = 10'000;
  int64_t timeout = 0;
  int64_t proto_max_bulk_len = int64_t{512} << 20;
  int64_t client_query_buffer_limit = int64_t{1} << 30;
  // See StorageOptions::stress.
  bool stress_store = false;
};

}  // namespace sardine
