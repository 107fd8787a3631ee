#pragma once

#include <uv.h>

#include "commands/services.h"
#include "engine/core.h"
#include "server/bus_network.h"
#include "server/connection.h"
#include "server/vitals.h"
#include "transport/listeners.h"

namespace sardine {

// Runs an engine on an event loop: it listens, serves connections, and gives background work its time. Call listen(),
// then load(), then run().
class Server final : public Host {
 public:
  explicit Server(Settings settings);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() override;

  // Opens the sockets and claims the data files. Throws std::runtime_error if it cannot.
  void listen();
  // Forks, and carries on in the child, detached from the terminal.
  void daemonize();
  // Loads the data, and answers clients with LOADING meanwhile. Throws std::runtime_error if the files cannot be
  // loaded.
  void load();
  // Serves clients until shut_down() is called, and then closes the sockets. An exception cannot pass through libuv, so
  // running out of memory here aborts the process.
  void run() noexcept;

  void shut_down() override;
  bool request_long_turn() override;
  bool serve_others() override;
  void watch_primary(int descriptor) override;
  void apply_settings(const Settings& previous) override;
  HostReport report() override { return vitals_.report(); }
  size_t resident_bytes() override;

 private:
  // Returns the server whose loop has this libuv handle.
  template <class Handle>
  static Server& of(const Handle* handle) {
    return *static_cast<Server*>(handle->loop->data);
  }

  Persistence& persistence() const { return *services_.persistence; }
  Replication& replication() const { return *services_.replication; }
  // Returns null outside a Cluster.
  cluster::Member* member() const { return services_.member.get(); }

  // Loads the certificate and opens the TLS sockets, as far as their settings differ from `previous`.
  void listen_for_tls(const Settings& previous);
  void join_cluster();
  // At shutdown, sends the replicas the writes that they lack, for at most shutdown-timeout seconds.
  void let_replicas_catch_up();
  void on_client(uv_stream_t& listener);
  void on_signal(int number);
  void on_tick();
  bool is_waiting_for_threads();
  // Polls the log and snapshots, and starts `poll_timer_` if it is needed.
  void attend_to_disk();
  // Ends a turn of the loop: it polls replication and the disk, serves ready clients, and sends the replies.
  void before_waiting();
  void set_wait_timer();
  // Lets each connection whose request was held back try again.
  void resume_held();
  void run_housekeeping();
  // Keeps the loop from sleeping, and runs housekeeping in each turn until no work remains.
  void stay_awake();
  void close_sockets();

  SystemClock clock_;
  Core core_;
  Services services_;
  Vitals vitals_;
  ConnectionContext context_;
  uv_loop_t loop_{};
  Listeners listeners_;
  std::optional<BusNetwork> bus_network_;  // It is empty outside a Cluster.
  std::optional<IoThreads> io_threads_;    // It is empty if the command thread runs all the sockets.
  std::optional<net::TlsContext> tls_;
  uv_poll_t* primary_watch_ = nullptr;  // The loop frees it, some time after it is closed.
  uv_timer_t tick_{};
  uv_timer_t wait_timer_{};   // It fires when the next blocked command times out.
  uv_timer_t poll_timer_{};   // It fires every millisecond while other threads have work, or a request is held.
  uv_idle_t housekeeping_{};  // It is active while work remains, which keeps the loop from sleeping.
  uv_prepare_t before_waiting_{};
  uv_signal_t sigterm_{};
  uv_signal_t sigint_{};
  bool in_loop_ = false;  // uv_run() is running, and so must not be called again.
  bool stopping_ = false;
};

}  // namespace sardine
