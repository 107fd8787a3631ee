#include "server/server.h"

#include <fmt/core.h>
#include <unistd.h>

#include "commands/families.h"
#include "commands/keys/migration_target.h"
#include "config/directive.h"
#include "config/tls_options.h"
#include "persist/persistence.h"
#include "replication/replication.h"
#include "server/process.h"
#include "transport/admission.h"
#include "transport/event_loop.h"

namespace sardine {
namespace {

constexpr uint64_t kTickMs = bus::Bus::kTickMs;

void check(int status, Bytes action) {
  if (status != 0) throw std::runtime_error(fmt::format("cannot {}: {}", action, uv_strerror(status)));
}

template <class T>
T random_value() {
  T value{};
  check(uv_random(nullptr, nullptr, &value, sizeof value, 0, nullptr), "get random bytes");
  return value;
}

std::string random_run_id() {
  std::string id;
  for (const uint8_t byte : random_value<std::array<uint8_t, 20>>()) id += fmt::format("{:02x}", byte);
  return id;
}

void log_new_inert_directives(const Settings& previous, const Settings& settings) {
  std::vector<std::string> names;
  for (const auto& [name, value] : settings.inert) {
    if (!previous.inert.contains(name)) names.emplace_back(name);
  }
  if (!names.empty()) log::notice("Accepted, but with no effect in Sardine: " + config::join(names, ", "));
}

int64_t room_for_clients(const Settings& settings) {
  const int64_t for_threads = (settings.io_threads - 1) * IoThreads::kDescriptorsPerThread;
  return make_room_for_clients(settings.maxclients + for_threads) - for_threads;
}

void fit_maxclients(Settings& settings) {
  const int64_t room = room_for_clients(settings);
  if (room < 1) throw std::runtime_error("the limit on open files (ulimit -n) leaves no room for clients");
  if (room == settings.maxclients) return;
  log::warning(fmt::format("maxclients is lowered from {} to {} by the limit on open files (ulimit -n)",
                           settings.maxclients, room));
  settings.maxclients = room;
}

}  // namespace

Server::Server(Settings settings)
    : core_(std::move(settings), all_command_families(), *this, clock_, random_value<Seeds>()),
      services_(core_, *this, real_file_system()),
      vitals_(core_.settings, clock_, core_.clients.stats, random_run_id()),
      context_{core_.engine, core_.keyspace, core_.clients, *services_.persistence},
      listeners_(loop_, [](uv_stream_t* listener, int status) {
        if (status == 0) of(listener).on_client(*listener);
      }) {
  open_event_loop(loop_, this);
  uv_timer_init(&loop_, &tick_);
  uv_timer_init(&loop_, &wait_timer_);
  uv_timer_init(&loop_, &poll_timer_);
  uv_idle_init(&loop_, &housekeeping_);
  uv_prepare_init(&loop_, &before_waiting_);
  uv_signal_init(&loop_, &sigterm_);
  uv_signal_init(&loop_, &sigint_);
  // As in Redis, the command thread counts as one of them.
  if (const auto threads = static_cast<size_t>(core_.settings.io_threads); threads > 1) {
    io_threads_.emplace(loop_, core_.keyspace.memory.buffer_budget(), threads - 1);
  }
}

Server::~Server() {
  replication().stop();
  close_sockets();
  close_event_loop(loop_);
}

void Server::listen() {
  const auto on_signal = [](uv_signal_t* handle, int number) { of(handle).on_signal(number); };
  uv_signal_start(&sigterm_, on_signal, SIGTERM);
  uv_signal_start(&sigint_, on_signal, SIGINT);

  Settings& settings = core_.settings;
  log_new_inert_directives({}, settings);
  fit_maxclients(settings);
  persistence().claim_files();
  listeners_.open_tcp(settings);
  listen_for_tls({});
  listeners_.open_unix(settings);
  if (listeners_.empty()) throw std::runtime_error("nowhere to listen: set port and bind, or unixsocket");
  if (settings.cluster_enabled) join_cluster();
  log::notice("Server initialized");
}

void Server::join_cluster() {
  bus_network_.emplace(loop_, core_.settings, [](uv_stream_t* listener, int status) {
    if (status == 0) of(listener).bus_network_->accept(*listener);
  });
  bus_network_->apply_settings();
  services_.member = std::make_unique<cluster::Member>(core_, persistence(), replication(), *services_.atomic_moves,
                                                       *bus_network_, random_value<uint64_t>());
  bus_network_->serve(*member());
}

// Setting any TLS directive reads the certificate again, which is how a renewed one is taken up.
void Server::listen_for_tls(const Settings& previous) {
  const Settings& settings = core_.settings;
  constexpr auto kServer = net::TlsContext::Side::kServer;
  if (settings.tls_port != 0 && (!tls_ || settings.tls_directives_set != previous.tls_directives_set)) {
    tls_ = net::TlsContext(kServer, config::tls_options(settings, kServer));
  }
  if (settings.tls_port != previous.tls_port || settings.bind != previous.bind) listeners_.open_tls(settings);
}

void Server::daemonize() {
  if (daemon(/*nochdir=*/1, /*noclose=*/0) != 0) check(uv_translate_sys_error(errno), "daemonize");
  check(uv_loop_fork(&loop_), "daemonize");
}

void Server::load() {
  uv_timer_start(&tick_, [](uv_timer_t* timer) { of(timer).on_tick(); }, kTickMs, kTickMs);
  uv_prepare_start(&before_waiting_, [](uv_prepare_t* prepare) { of(prepare).before_waiting(); });
  if (!persistence().start()) return;
  replication().start();
  if (member() != nullptr) member()->start();
  log::notice("Ready to accept connections");
  notify_supervisor(core_.settings, "READY=1");
}

void Server::run() noexcept {
  while (!stopping_) {
    in_loop_ = true;
    uv_run(&loop_, UV_RUN_DEFAULT);
    in_loop_ = false;
    resume_held();
    if (!stopping_) replication().poll();
  }
  notify_supervisor(core_.settings, "STOPPING=1");
  let_replicas_catch_up();
  close_sockets();
}

void Server::let_replicas_catch_up() {
  listeners_.close();
  if (bus_network_) bus_network_->close_all();
  const int64_t end_us = clock_.steady_us() + core_.settings.shutdown_timeout * kSecondUs;
  in_loop_ = true;
  while (replication().flush_to_replicas() && clock_.steady_us() < end_us) uv_run(&loop_, UV_RUN_ONCE);
  replication().stop();
}

void Server::watch_primary(int descriptor) {
  if (primary_watch_ != nullptr) {
    const auto free_watch = [](uv_handle_t* handle) { delete reinterpret_cast<uv_poll_t*>(handle); };
    uv_close(reinterpret_cast<uv_handle_t*>(primary_watch_), free_watch);
    primary_watch_ = nullptr;
  }
  if (descriptor < 0) return;
  primary_watch_ = new uv_poll_t{};
  uv_poll_init(&loop_, primary_watch_, descriptor);
  uv_poll_start(primary_watch_, UV_READABLE,
                [](uv_poll_t* watch, int, int) { of(watch).replication().note_readable(); });
}

void Server::on_signal(int number) {
  log::notice(number == SIGTERM ? "Received SIGTERM" : "Received SIGINT");
  const Settings& settings = core_.settings;
  const auto asks = [&](Bytes word) {
    return std::ranges::count(number == SIGTERM ? settings.shutdown_on_sigterm : settings.shutdown_on_sigint, word) > 0;
  };
  if (!stopping_ && persistence().prepare_to_stop({asks("save"), asks("nosave"), asks("force")})) shut_down();
}

// No later request runs, so none is acknowledged and then lost.
void Server::shut_down() {
  for (const auto& [id, session] : core_.clients.sessions.by_id)
    session->closing |= session->kind != ClientKind::kReplica;
  stopping_ = true;
  if (in_loop_) uv_stop(&loop_);
}

// The loop cannot be entered twice, so a command that may need it waits until run() has stepped out.
bool Server::request_long_turn() {
  if (in_loop_) uv_stop(&loop_);
  return !in_loop_;
}

bool Server::serve_others() {
  Connection* running = context_.running;
  if (running != nullptr) running->set_suspended(true);
  RequestBatch running_batch = std::exchange(context_.batch, {});
  in_loop_ = true;
  // The second turn sends the replies to what the first has read.
  for (int turn = 0; turn < 2; ++turn) uv_run(&loop_, UV_RUN_NOWAIT);
  in_loop_ = false;
  context_.batch = std::move(running_batch);
  if (running != nullptr) running->set_suspended(false);
  return !stopping_;
}

// One may close while another runs long, so each leaves the list only when its turn has come.
void Server::resume_held() {
  std::deque<Connection*>& held = context_.held;
  for (size_t left = held.size(); left > 0 && !held.empty(); --left) {
    Connection* connection = held.front();
    held.pop_front();
    connection->resume();
  }
}

void Server::close_sockets() {
  listeners_.close();
  if (member() != nullptr) member()->bus().saver().sync_changes();
  if (bus_network_) bus_network_->close_all();
  for (Connection& connection : context_.connections) {
    connection.flush();
    connection.close();
  }
  if (io_threads_) io_threads_->stop();
}

void Server::apply_settings(const Settings& previous) {
  const Settings& settings = core_.settings;
  if (const int64_t room = room_for_clients(settings); room < settings.maxclients) {
    throw std::runtime_error(
        fmt::format("The operating system is not able to handle the specified number of clients, try with {}", room));
  }
  persistence().apply_settings(previous);
  if (settings.dir != previous.dir && chdir(settings.dir.c_str()) != 0) {
    throw std::runtime_error(std::generic_category().message(errno));
  }
  if (settings.port != previous.port || settings.bind != previous.bind) listeners_.open_tcp(settings);
  listen_for_tls(previous);
  if (member() != nullptr) {
    bus_network_->apply_settings();
    member()->bus().apply_settings();
  }
  replication().update_refusals();
  log::set_level(settings.loglevel);
  log_new_inert_directives(previous, settings);
}

void Server::on_client(uv_stream_t& listener) {
  Connection* connection = Connection::accept(context_, listener);
  if (connection == nullptr) return;
  // As in Redis, the bus's links count against maxclients, since they take descriptors too.
  const size_t connections =
      core_.clients.sessions.by_id.size() + (member() != nullptr ? member()->bus().links().count() : 0);
  if (const auto reason = reason_to_refuse(core_.settings, core_.clients.is_open_to_all(), connections,
                                           connection->report().from_this_machine)) {
    ++core_.clients.stats.rejected_connections;
    // A handshake is more than a client that is turned away should cost.
    if (listeners_.is_for_tls(listener)) {
      connection->close();
    } else {
      connection->turn_away(*reason);
    }
  } else {
    ++core_.clients.stats.total_connections_received;
    connection->start(listeners_.is_for_tls(listener) ? &*tls_ : nullptr, io_threads_ ? &*io_threads_ : nullptr);
  }
}

void Server::on_tick() {
  run_housekeeping();
  vitals_.sample();
  if (member() != nullptr && !stopping_) member()->tick();
  services_.migration_targets->close_idle();
  for (Connection& connection : context_.connections) connection.tick();
  if (io_threads_) io_threads_->tick();
}

size_t Server::resident_bytes() { return sardine::resident_bytes(); }

void Server::run_housekeeping() {
  if (!core_.engine.is_serving_others() && !stopping_ && core_.engine.run_housekeeping()) {
    stay_awake();
  } else {
    uv_idle_stop(&housekeeping_);
  }
}

void Server::stay_awake() {
  uv_idle_start(&housekeeping_, [](uv_idle_t* idle) { of(idle).run_housekeeping(); });
}

// A snapshot may be waiting for its thread, and writes for the snapshot.
bool Server::is_waiting_for_threads() {
  return persistence().is_busy() || !context_.held.empty() || core_.keyspace.housekeeper.compressor().is_running();
}

void Server::attend_to_disk() {
  if (stopping_) return;
  const int64_t start = core_.profiler.begin_work();
  persistence().poll();
  core_.profiler.note_log_time(start);
  if (!is_waiting_for_threads() || uv_is_active(reinterpret_cast<uv_handle_t*>(&poll_timer_)) != 0) return;
  const auto on_timer = [](uv_timer_t* timer) {
    Server& server = of(timer);
    server.run_housekeeping();
    server.persistence().poll();
    if (!server.core_.engine.is_serving_others()) server.resume_held();
    if (!server.is_waiting_for_threads()) uv_timer_stop(timer);
  };
  uv_timer_start(&poll_timer_, on_timer, 1, 1);
}

void Server::before_waiting() {
  if (!stopping_ && replication().poll()) stay_awake();
  if (member() != nullptr) {
    member()->reconcile();
    member()->bus().saver().write_changes();
    if (core_.keyspace.is_dropping_slots() && !core_.clients.pause.is_on()) stay_awake();
  }
  if (core_.engine.has_sliced_commands()) stay_awake();
  attend_to_disk();
  if (!core_.engine.is_serving_others() && core_.clients.pause.poll_ended(clock_)) {
    core_.engine.serve_waiters();
    resume_held();
  }
  if (!stopping_) replication().feed_replicas();
  // Expiry and eviction end some waits, with no command to do it.
  if (!core_.engine.is_serving_others() && core_.keyspace.waiters.has_ready_lines()) core_.engine.serve_waiters();
  core_.clients.notifier.tracking().send_gathered();
  // A flush can unpause a client, which then has more to send: that waits for the next turn, so that others get theirs.
  std::vector<Connection*>& waiting = context_.to_flush;
  const size_t count = waiting.size();
  for (size_t i = 0; i < count; ++i) waiting[i]->flush();
  waiting.erase(waiting.begin(), waiting.begin() + static_cast<ptrdiff_t>(count));
  if (!waiting.empty()) stay_awake();
  if (io_threads_) io_threads_->post();
  if (bus_network_) bus_network_->flush();
  set_wait_timer();
  core_.profiler.end_cycle();
}

// A timer that fires early, or for a command that has been served since, finds nothing to do.
void Server::set_wait_timer() {
  const auto deadline_us = core_.keyspace.waiters.next_deadline_us();
  if (!deadline_us) return;
  const int64_t delay_ms = std::max<int64_t>(0, *deadline_us - clock_.steady_us() + 999) / 1000;
  const auto on_timer = [](uv_timer_t* timer) { of(timer).core_.engine.time_out_waiters(); };
  uv_timer_start(&wait_timer_, on_timer, static_cast<uint64_t>(delay_ms), 0);
}

}  // namespace sardine
