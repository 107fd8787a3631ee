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

// Returns how many clients may connect, leaving the descriptors that a reconnection to the backend will need. Throws
// std::runtime_error if there is no room for any client.
size_t most_clients(const Options& options) {
  const auto wanted = static_cast<size_t>(Settings().maxclients);
  make_room_for_clients(static_cast<int64_t>(wanted + options.backend_nodes));
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const size_t reserved = kOwnDescriptors + options.backend_nodes;
  if (limit.rlim_cur <= reserved) {
    throw std::runtime_error(fmt::format("the gateway needs more than {} open files. Raise ulimit -n", reserved));
  }
  return std::min<size_t>(wanted, limit.rlim_cur - reserved);
}

// Owns the listeners and the connections. The event loop only moves bytes. Between its turns, a round runs all the
// requests that have come in.
class Gateway {
 public:
  Gateway(pack::Layout& layout, const Options& options)
      : layout_(layout),
        scratch_engine_(layout, options.password),
        round_(layout, scratch_engine_, options.keeps_order),
        listeners_(loop_, [](uv_stream_t* listener, int status) {
          if (status == 0) of(listener).accept(*listener);
        }) {
    settings_.bind = options.bind;
    settings_.port = options.port;
    settings_.protected_mode = options.protected_mode;
    settings_.maxclients = static_cast<int64_t>(most_clients(options));
    open_event_loop(loop_, this);
    uv_timer_init(&loop_, &maintenance_);
    for (const int number : {SIGTERM, SIGINT}) {
      uv_signal_t& handle = signals_[number == SIGTERM ? 0 : 1];
      uv_signal_init(&loop_, &handle);
      uv_signal_start(&handle, [](uv_signal_t* signal, int) { of(signal).stopping_ = true; }, number);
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
    maintain();
    log::notice("Ready to accept connections");
    for (bool more = false; !stopping_; more = run_round()) uv_run(&loop_, more ? UV_RUN_NOWAIT : UV_RUN_ONCE);
  }

 private:
  template <class Handle>
  static Gateway& of(const Handle* handle) {
    return *static_cast<Gateway*>(handle->loop->data);
  }

  void accept(uv_stream_t& listener) {
    const size_t other_clients = connections_.size();
    Connection& connection = connections_.emplace_back(scratch_engine_, listener, shared_input_);
    const auto refusal = reason_to_refuse(settings_, scratch_engine_.clients().is_open_to_all(), other_clients,
                                          connection.report().from_this_machine, kGatewayProtectedModeError);
    if (refusal) connection.turn_away(*refusal);
  }

  // Runs one round, and returns whether any connection has requests left.
  bool run_round() {
    connections_.remove_if([](const Connection& connection) { return connection.is_closed(); });
    active_.clear();
    for (Connection& connection : connections_) {
      if (connection.has_requests()) active_.emplace_back(&connection)->add_requests_to(round_);
    }
    if (active_.empty()) return false;
    round_.finish();
    for (Connection* connection : active_) connection->end_round();
    return std::ranges::any_of(active_, &Connection::has_requests);
  }

  void maintain() {
    scratch_engine_.engine().run_housekeeping();
    const int64_t rest_ms = std::min<int64_t>(layout_.maintain(), 1000);
    uv_update_time(&loop_);
    uv_timer_start(&maintenance_, [](uv_timer_t* timer) { of(timer).maintain(); }, static_cast<uint64_t>(rest_ms), 0);
  }

  pack::Layout& layout_;
  Settings settings_;  // Only the settings for listening and admission are used.
  ScratchEngine scratch_engine_;
  Round round_;
  uv_loop_t loop_{};
  Listeners listeners_;
  uv_timer_t maintenance_{};
  std::array<uv_signal_t, 2> signals_{};
  Buffer shared_input_;
  std::list<Connection> connections_;
  std::vector<Connection*> active_;
  bool stopping_ = false;
};

}  // namespace

void serve(pack::Layout& layout, const Options& options) { Gateway(layout, options).run(); }

}  // namespace sardine::gateway
