#include "server/server.h"

#include <csignal>

#include "commands/families.h"

namespace sardine {
namespace {

constexpr uint64_t kTickMs = 100;

EngineSeeds random_seeds() {
  EngineSeeds seeds{};
  if (uv_random(nullptr, nullptr, &seeds, sizeof seeds, 0, nullptr) != 0) throw std::runtime_error("no random source");
  return seeds;
}

}  // namespace

Server::Server(Settings settings)
    : engine_(std::move(settings), all_command_families(), *this, clock_, random_seeds()), connections_(engine_) {
  uv_loop_init(&loop_);
  loop_.data = this;
  uv_timer_init(&loop_, &tick_);
  uv_idle_init(&loop_, &housekeeping_);
  uv_prepare_init(&loop_, &before_waiting_);
}

void Server::run() {
  std::signal(SIGPIPE, SIG_IGN);
  sockaddr_in address{};
  uv_ip4_addr("127.0.0.1", static_cast<int>(engine_.settings().port), &address);
  uv_tcp_init(&loop_, &listener_);
  uv_tcp_bind(&listener_, reinterpret_cast<sockaddr*>(&address), 0);
  uv_listen(reinterpret_cast<uv_stream_t*>(&listener_), 511,
            [](uv_stream_t* listener, int) { of(listener).on_client(*listener); });

  uv_timer_start(&tick_, [](uv_timer_t* timer) { of(timer).on_tick(); }, kTickMs, kTickMs);
  uv_prepare_start(&before_waiting_, [](uv_prepare_t* prepare) { of(prepare).flush_replies(); });
  uv_run(&loop_, UV_RUN_DEFAULT);
}

void Server::shut_down() { uv_stop(&loop_); }

void Server::on_client(uv_stream_t& listener) {
  if (Connection* connection = Connection::accept(connections_, listener)) connection->start();
}

void Server::on_tick() {
  for (Connection& connection : connections_.connections) connection.release_idle_buffers();
  keep_house();
}

void Server::keep_house() {
  if (engine_.housekeeper().run_slice()) {
    uv_idle_start(&housekeeping_, [](uv_idle_t* idle) { of(idle).keep_house(); });
  } else {
    uv_idle_stop(&housekeeping_);
  }
}

// A flush can unpause a client, which then has more to send: that waits for the next turn, so that others get theirs.
void Server::flush_replies() {
  std::vector<Connection*>& waiting = connections_.to_flush;
  const size_t count = waiting.size();
  for (size_t i = 0; i < count; ++i) waiting[i]->flush();
  waiting.erase(waiting.begin(), waiting.begin() + static_cast<ptrdiff_t>(count));
  if (!waiting.empty()) uv_idle_start(&housekeeping_, [](uv_idle_t* idle) { of(idle).keep_house(); });
}

}  // namespace sardine
