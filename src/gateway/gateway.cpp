#include "gateway/gateway.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>
#include <list>

#include "base/log.h"
#include "gateway/visitor.h"
#include "server/listeners.h"
#include "server/process.h"

namespace sardine::gateway {
namespace {

// The standard streams, the event loop's, the listeners, name lookups, and one for a client that is being turned away.
constexpr size_t kOwnDescriptors = 20;

// Clients must not take the descriptors that a reconnection to the backend will need. Throws if there is no room for
// any.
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

// The event loop only moves bytes. Between its turns, a round runs all the requests that have come in.
class Gateway {
 public:
  Gateway(pack::Layout& layout, const Options& options)
      : layout_(layout),
        options_(options),
        max_clients_(most_clients(options)),
        workbench_(layout, options.password),
        round_(layout, workbench_, options.keeps_order),
        listeners_(loop_, [](uv_stream_t* listener, int status) {
          if (status == 0) of(listener).accept(*listener);
        }) {
    const int error = uv_loop_init(&loop_);
    if (error != 0) throw std::runtime_error(fmt::format("cannot start the event loop: {}", uv_strerror(error)));
    loop_.data = this;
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
    for (Visitor& visitor : visitors_) visitor.close();
    const auto close_handle = [](uv_handle_t* handle, void*) {
      if (uv_is_closing(handle) == 0) uv_close(handle, nullptr);
    };
    uv_walk(&loop_, close_handle, nullptr);
    uv_run(&loop_, UV_RUN_DEFAULT);
    uv_loop_close(&loop_);
  }

  void run() {
    Settings settings;
    settings.bind = options_.bind;
    settings.port = options_.port;
    listeners_.open_tcp(settings);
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
    Visitor& visitor = visitors_.emplace_back(workbench_.engine(), listener);
    if (visitors_.size() > max_clients_) {
      visitor.turn_away("ERR max number of clients reached");
    } else if (options_.protected_mode && options_.password.empty() && !visitor.report().from_this_machine) {
      visitor.turn_away(
          "DENIED The gateway has no password, so it serves only clients on its own machine. Start it with "
          "--requirepass, or if the network is trusted, with --no-protected-mode.");
    }
  }

  // Returns whether requests are left.
  bool run_round() {
    visitors_.remove_if([](const Visitor& visitor) { return visitor.is_closed(); });
    active_.clear();
    for (Visitor& visitor : visitors_) {
      if (visitor.has_requests()) active_.emplace_back(&visitor)->add_requests_to(round_);
    }
    if (active_.empty()) return false;
    round_.finish();
    for (Visitor* visitor : active_) visitor->end_round();
    return std::ranges::any_of(active_, &Visitor::has_requests);
  }

  void maintain() {
    workbench_.engine().keep_house();
    const int64_t rest_ms = std::min<int64_t>(layout_.maintain(), 1000);
    uv_update_time(&loop_);
    uv_timer_start(&maintenance_, [](uv_timer_t* timer) { of(timer).maintain(); }, static_cast<uint64_t>(rest_ms), 0);
  }

  pack::Layout& layout_;
  const Options& options_;
  size_t max_clients_;
  Workbench workbench_;
  Round round_;
  uv_loop_t loop_{};
  Listeners listeners_;
  uv_timer_t maintenance_{};
  std::array<uv_signal_t, 2> signals_{};
  std::list<Visitor> visitors_;
  std::vector<Visitor*> active_;
  bool stopping_ = false;
};

}  // namespace

void serve(pack::Layout& layout, const Options& options) { Gateway(layout, options).run(); }

}  // namespace sardine::gateway
