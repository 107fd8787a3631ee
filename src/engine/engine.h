#pragma once

#include <deque>
#include <map>

#include "engine/command_table.h"
#include "engine/database.h"
#include "engine/errand.h"
#include "engine/host.h"
#include "engine/housekeeper.h"
#include "engine/pause.h"
#include "engine/session.h"
#include "engine/write_gate.h"

namespace sardine {

struct EngineSeeds {
  HashSecret hash_secret;
  uint64_t random;
};

// What stands above the engine and is reached by commands: see commands/services.h.
struct Services;

class Followers;
class Profiler;
namespace acl {
class DenialLog;
class Users;
}  // namespace acl

// Errors that commands get because of the server's state. Each is empty while it does not apply.
struct Refusals {
  Bytes writes;    // On a replica, or on a primary with too few of them.
  Bytes all_data;  // For commands that are not kStale.
  Bytes redirect;  // On a replica, for clients that follow redirects.
};

// The databases and the one way to run commands on them. It has no sockets, and runs on one thread.
class Engine {
 public:
  static constexpr size_t kMaxBatch = 64;

  // Throws std::runtime_error if the settings' users or renamed commands are wrong.
  Engine(Settings settings, const std::vector<CommandFamily>& families, Host& host, Clock& clock,
         const EngineSeeds& seeds);
  ~Engine();

  // Throws std::runtime_error if the settings ask to skip a command that Sardine has.
  void check_load_skip() const;

  void attach(Session& session);
  void detach(Session& session);
  // Closes its connection. The running client gets its reply first.
  void disconnect(Session& session);
  // Puts the session back to the default user, and out of transactions, subscriptions, tracking and monitoring.
  void reset(Session& session);
  // The client whose request is running, if any.
  const Session* running_client() const { return running_; }

  // Runs up to kMaxBatch pipelined requests, none of them empty, and returns how many it ran. It stops early when the
  // session is closing, blocked or held by a pause, or has more than `max_reply_bytes` to send.
  size_t run(Session& session, std::span<const Words> requests, size_t max_reply_bytes);

  // Throws CommandError if the session may not run the command, which is null if it is unknown.
  void admit(const Session& session, const Command* command, Words words);
  // The error that a write would get now because of the disk or replication, if any.
  Bytes write_refusal(size_t bytes = 0);
  // For a kRunsLong command: whether memory was within the limit when it, or its transaction, was admitted. Nothing may
  // be evicted once either has begun.
  bool had_room() const { return had_room_; }

  // Runs a command that has been admitted, and writes its reply or its error. Returns false if it blocked instead.
  bool execute(Session& session, const Command& command, Words words, bool may_block = false);

  // For work that keeps the thread for long, which is a kRunsLong command or loading: answers the other clients, who
  // get `refusal` unless their command has the `allowed` flag. Returns false if the server is stopping.
  bool serve_others(Bytes refusal, CommandFlag allowed);
  bool is_serving_others() const { return !interruption_.refusal.empty(); }

  // Runs a slice of housekeeping, and returns whether there is more to do now.
  bool keep_house();
  // Call between batches of requests. One turn of the event loop can run very many, and housekeeping gets a share of
  // it.
  void keep_pace() {
    if (housekeeper_.is_overdue() && !is_serving_others()) keep_house();
  }

  // Runs the blocked commands whose keys are ready. run() does so after each command, unless a pause forbids it.
  void serve_waiters();
  void time_out_waiters();
  // Ends a blocked command with this error, or without one as if its time had run out.
  void unblock(Session& session, Bytes error = {});

  // See DatabaseContext::keeps_dead.
  void keep_dead(bool keeps) { context_.keeps_dead = keeps; }

  // For a handler: blocks its client until the errand is done. In a transaction it is done at once.
  void run_errand(Call& call, std::unique_ptr<Errand> errand);

  // Writes an error reply, and counts it.
  void reply_error(Session& session, Bytes message);

  void unwatch(Session& session);
  bool needs_auth(const Session& session) const { return !session.authenticated && !is_open_to_all(); }
  // Whether the default user is on, and needs no password.
  bool is_open_to_all() const;

  Settings& settings() { return settings_; }
  Host& host() { return host_; }
  Clock& clock() { return clock_; }
  Moment& now() { return context_.now; }
  Random& random() { return random_; }
  Stats& stats() { return context_.stats; }
  Storage& storage() { return context_.storage; }
  UseTracker& uses() { return context_.uses; }
  Waiters& waiters() { return context_.waiters; }
  Effects& effects() { return context_.effects; }
  Refusals& refusals() { return refusals_; }
  Services& services() { return *services_; }
  void set_services(Services& services) { services_ = &services; }
  void set_write_gate(WriteGate* gate) { write_gate_ = gate; }
  Followers& followers() { return *followers_; }
  Profiler& profiler() { return *profiler_; }
  acl::Users& users() { return *users_; }
  acl::DenialLog& denial_log() { return *denial_log_; }
  Pause& pause() { return pause_; }
  MemoryLimit& memory() { return memory_; }
  Housekeeper& housekeeper() { return housekeeper_; }
  const CommandTable& commands() const { return commands_; }
  std::deque<Database>& databases() { return databases_; }
  const std::map<uint64_t, Session*>& sessions() const { return sessions_; }

 private:
  class Turn;

  void dispatch(Session& session, const Command* command, Words words);
  bool must_wait(Session& session, const Command& command, Words words);
  size_t replay_bytes(const Session& session, const Command& command, Words words);
  void admit_write(const Session& session, const Command& command, uint32_t flags, Words words);
  void admit_in_mode(const Session& session, const Command& command) const;
  void admit_while_restricted(const Session& session, const Command& command) const;
  void between_commands(const Command* command);
  void tidy_after(const Command& command);
  void run_handler(Call& call);
  void count_call(const Call& call, size_t id, int64_t ns, bool failed);
  void count_ended_wait(const Session& session, bool failed);
  [[noreturn]] void throw_unknown_command(Words words) const;
  void refuse(Session& session, const Command* command, Bytes message);
  bool retry(Session& session, const Waiters::Request& request);
  void wake(Session& session, size_t reply_mark);
  bool step_errand();
  bool try_handler(Call& call, size_t& granted_bytes);
  bool make_room_for(Call& call, size_t bytes);
  void stop_waiting(Session& session);

  Settings settings_;
  CommandTable commands_;
  Host& host_;
  Clock& clock_;
  Random random_;
  DatabaseContext context_;
  std::deque<Database> databases_;
  MemoryLimit memory_;
  std::deque<std::pair<Session*, std::unique_ptr<Errand>>> errands_;
  Housekeeper housekeeper_;
  Pause pause_;
  std::unique_ptr<Followers> followers_;
  std::unique_ptr<Profiler> profiler_;
  std::unique_ptr<acl::Users> users_;
  std::unique_ptr<acl::DenialLog> denial_log_;
  Session* running_ = nullptr;
  bool timed_from_last_reading_ = false;  // For the next execute().
  Services* services_ = nullptr;
  WriteGate* write_gate_ = nullptr;
  Refusals refusals_;
  struct {
    Bytes refusal;
    uint32_t allowed = 0;
  } interruption_;
  bool had_room_ = true;
  size_t depth_ = 0;  // How many commands are running, one inside another.
  std::map<uint64_t, Session*> sessions_;
  uint64_t last_session_id_ = 0;
};

}  // namespace sardine
