#include "gateway/gateway.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>
#include <list>

#include "base/log.h"
#include "gateway/connection.h"
#include "transport/admission.h"
#include "transport/event_loop.h"
#include "transport/listeners.h"

namespace sardine::gateway {
namespace {

// These descriptors are for the standard streams, the event loop, the listeners, name lookups, and one client that is
// being turned away.
constexpr size_t kOwnDescriptors = 20;

constexpr Bytes kGatewayProtectedModeError =
    "DENIED The gateway has no password, so it serves only clients on its own machine. Start it with "
    "--requirepass, or if the network is trusted, with --no-protected-mode.";

// The requests that are in progress when the gateway is told to stop get this long to finish.
constexpr int64_t kStoppingUs = 2 * kSecondUs;
constexpr uint64_t kTickMs = 100;

// Returns how many clients may connect, leaving the descriptors that connections to the backend will need. Throws
// std::runtime_error if there is no room for any client.
size_t most_clients(Backend& backend) {
  // A client that blocks, subscribes or watches a plain key has a connection to the backend of its own.
  const size_t descriptors_each = backend.passes_through() ? 2 : 1;
  const auto wanted = static_cast<size_t>(Settings().maxclients);
  make_room_for_clients(static_cast<int64_t>(2 * wanted + backend.client().node_count()));
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const size_t reserved = kOwnDescriptors + backend.client().node_count();
  if (limit.rlim_cur < reserved + descriptors_each) {
    throw std::runtime_error(fmt::format("the gateway needs more than {} open files. Raise ulimit -n", reserved));
  }
  return std::min<size_t>(wanted, (limit.rlim_cur - reserved) / descriptors_each);
}

// Owns the listeners and the connections. The event loop only moves bytes. Between its turns, the connections start
// their requests, and the fibers carry them out.
class Gateway {
 public:
  Gateway(const Options& options, uv_loop_t& loop, Fibers& fibers)
      : loop_(loop), shared_(options, fibers), listeners_(loop, [](uv_stream_t* listener, int status) {
          if (status == 0) of(listener).accept(*listener);
        }) {
    settings_.bind = options.bind;
    settings_.port = options.port;
    settings_.protected_mode = options.protected_mode;
    settings_.maxclients = static_cast<int64_t>(most_clients(shared_.databases.first()));
    loop.data = this;
    uv_timer_init(&loop, &tick_);
    uv_timer_start(&tick_, [](uv_timer_t* timer) { of(timer).tick(); }, kTickMs, kTickMs);
    for (const int number : {SIGTERM, SIGINT}) {
      uv_signal_t& handle = signals_[number == SIGTERM ? 0 : 1];
      uv_signal_init(&loop, &handle);
      uv_signal_start(&handle, [](uv_signal_t* signal, int) { of(signal).is_stopping_ = true; }, number);
    }
  }
  Gateway(const Gateway&) = delete;
  Gateway& operator=(const Gateway&) = delete;

  ~Gateway() {
    listeners_.close();
    for (Connection& connection : connections_) connection.close();
    close_event_loop(loop_);
  }

  void run() {
    listeners_.open_tcp(settings_);
    if (listeners_.empty()) throw std::runtime_error("nowhere to listen");
    log::notice("Ready to accept connections");
    while (!is_stopping_) turn();
    stop();
  }

 private:
  template <class Handle>
  static Gateway& of(const Handle* handle) {
    return *static_cast<Gateway*>(handle->loop->data);
  }

  void accept(uv_stream_t& listener) {
    const size_t other_clients = connections_.size();
    Connection& connection = connections_.emplace_back(shared_, commons_, listener);
    places_[&connection] = std::prev(connections_.end());
    const auto refusal = reason_to_refuse(settings_, shared_.front_desk.clients().is_open_to_all(), other_clients,
                                          connection.report().from_this_machine, kGatewayProtectedModeError);
    if (refusal) connection.turn_away(*refusal);
  }

  // All the connections submit their operations before any lane runs, so that they share its trips.
  void turn() {
    uv_run(&loop_, commons_.ready.empty() && !shared_.fibers.has_ready() ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    advance_connections();
    shared_.fibers.run_ready();
    advance_connections();
  }

  void advance_connections() {
    advancing_.swap(commons_.ready);
    for (Connection* connection : advancing_) {
      connection->advance();
      if (connection->is_finished()) connections_.erase(places_.extract(connection).mapped());
    }
    advancing_.clear();
  }

  void tick() {
    shared_.front_desk.engine().run_housekeeping();
    shared_.scratch_engine.engine().run_housekeeping();
  }

  // A fiber that is left waiting for the backend cannot be unwound, so then the process ends from here.
  void stop() {
    listeners_.close();
    const int64_t end_us = shared_.front_desk.steady_us() + kStoppingUs;
    do {
      for (Connection& connection : connections_) connection.close();
      for (const auto& [number, backend] : shared_.databases.all()) backend->stop_upkeep();
      shared_.fibers.interrupt_all();
      turn();
      if (shared_.front_desk.steady_us() >= end_us) std::quick_exit(EXIT_SUCCESS);
    } while (shared_.fibers.has_unfinished());
  }

  uv_loop_t& loop_;
  Settings settings_;  // Only the settings for listening and admission are used.
  Shared shared_;
  Listeners listeners_;
  uv_timer_t tick_{};
  std::array<uv_signal_t, 2> signals_{};
  Connection::Commons commons_;
  std::list<Connection> connections_;
  absl::flat_hash_map<const Connection*, std::list<Connection>::iterator> places_;
  std::vector<Connection*> advancing_;
  bool is_stopping_ = false;
};

}  // namespace

void serve(const Options& options) {
  uv_loop_t loop{};
  open_event_loop(loop, nullptr);
  Fibers fibers(loop);
  std::optional<Gateway> gateway;
  try {
    gateway.emplace(options, loop, fibers);
  } catch (...) {
    close_event_loop(loop);
    throw;
  }
  gateway->run();
}

}  // namespace sardine::gateway
