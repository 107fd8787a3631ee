#pragma once

#include <uv.h>

#include "server/connection.h"

namespace sardine {

// Runs an engine on an event loop: listens, serves connections, and gives housekeeping its time.
class Server final : public Host {
 public:
  explicit Server(Settings settings);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // Returns after shut_down().
  void run();
  void shut_down() override;

 private:
  template <class Handle>
  static Server& of(const Handle* handle) {
    return *static_cast<Server*>(handle->loop->data);
  }

  void on_client(uv_stream_t& listener);
  void on_tick();
  void keep_house();
  void flush_replies();

  SystemClock clock_;
  Engine engine_;
  ConnectionContext connections_;
  uv_loop_t loop_{};
  uv_tcp_t listener_{};
  uv_timer_t tick_{};
  uv_idle_t housekeeping_{};  // Active while work remains, which keeps the loop from sleeping.
  uv_prepare_t before_waiting_{};
};

}  // namespace sardine
