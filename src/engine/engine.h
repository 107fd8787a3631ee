#pragma once

#include <deque>

#include "engine/command_table.h"
#include "engine/host.h"
#include "engine/router.h"
#include "engine/session.h"
#include "engine/sliced_command.h"
#include "engine/write_gate.h"
#include "keyspace/keyspace.h"

namespace sardine {

class Clients;
class Profiler;
// The engine passes this to the handlers without looking into it. See commands/services.h.
struct Services;

// Holds the errors that commands get because of the server's role. Each is empty while it does not apply.
struct Refusals {
  Bytes writes;    // The server is a replica, or a primary with too few replicas.
  Bytes all_data;  // The server is a replica that may not serve stale data. Commands that are kStale still run.
  Bytes redirect;  // The server is a replica, and this names its primary to clients that follow redirects.
};

// Runs commands. Every request passes through here, whether it comes from a client, a script, the log or a primary. The
// engine has no sockets, and must be used from one thread.
class Engine {
 public:
  static constexpr size_t kMaxBatch = 64;

  // All the arguments must outlive the engine. See Core.
  Engine(const CommandTable& commands, Keyspace& keyspace, Clients& clients, Profiler& profiler, Host& host);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  const CommandTable& commands() const { return commands_; }
  void set_services(Services& services) { services_ = &services; }
  void set_write_gate(WriteGate* gate) { write_gate_ = gate; }
  void set_router(Router* router) { router_ = router; }
  // Returns null outside a Cluster.
  Router* router() const { return router_; }
  void set_refusals(const Refusals& refusals) { refusals_ = refusals; }

  // A client's session must be attached before it runs requests, and detached before it is destroyed.
  void attach(Session& session);
  void detach(Session& session);

  // Runs up to kMaxBatch pipelined requests, none of them empty, and returns how many it ran. It stops early if the
  // session is closing, blocked or held, or has more than `max_reply_bytes` to send.
  size_t run(Session& session, std::span<const Words> requests, size_t max_reply_bytes);

  // These are the two halves of running one request, for callers such as scripts that add checks of their own.
  //
  // admit() returns the error if the session may not run the command, which is null if it is unknown, and otherwise
  // nothing. The error is good until the next call. execute() writes the reply or the error, and returns false if the
  // command blocked instead.
  [[nodiscard]] Bytes admit(const Session& session, const Command* command, Words words);
  bool execute(Session& session, const Command& command, Words words, bool may_block = false);
  // Counts a command that a caller's own checks have refused.
  void count_rejection(const Command& command);
  // Writes an error reply, and counts it.
  void reply_error(Session& session, Bytes message);

  // These return the error that a write of about `bytes`, or a command that is not kStale, would get now. The result is
  // empty if such a command could run.
  Bytes write_refusal(size_t bytes = 0);
  Bytes stale_data_refusal() const { return refusals_.all_data; }
  // Returns whether memory was within the limit when the running script, or the transaction that it is in, was
  // admitted. Nothing may be evicted once either has begun.
  bool had_room() const { return had_room_; }

  // A long script or a load calls this now and then, so that other clients get answers. They get `refusal` unless their
  // command has the `allowed` flag. Returns false if the server is stopping.
  bool serve_others(Bytes refusal, CommandFlag allowed);
  bool is_serving_others() const { return !interruption_.refusal.empty(); }

  // Runs a slice of background work, and returns whether more is waiting.
  bool run_housekeeping();
  // Call this between batches of requests. One turn of the event loop can run very many, and background work must get
  // its share of that time.
  void run_housekeeping_if_overdue() {
    if (keyspace_.housekeeper.is_overdue() && !is_serving_others()) run_housekeeping();
  }

  // Runs the blocked commands whose keys are ready. run() does so after each command, unless a pause forbids it.
  void serve_waiters();
  // Retries the blocked commands whose retry time has come, and ends those whose timeout has passed.
  void time_out_waiters();
  // Ends a blocked command with this error. With no error, it ends as if its time had run out.
  void unblock(Session& session, Bytes error = {});
  // Blocks the handler's client until background work has finished the command. In a transaction it finishes at once.
  void run_sliced(Call& call, std::unique_ptr<SlicedCommand> sliced_command);
  bool has_sliced_commands() const { return !sliced_commands_.empty(); }

 private:
  // Marks a session as the running client for as long as it lives. Other clients may have turns inside this one.
  class Turn {
   public:
    Turn(Clients& clients, Session& session);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Clients& clients_;
    Session* outer_;  // This is the client that was running before, or null.
  };

  // These are in engine.cpp.
  //
  // Admits the request, and then runs it or queues it in the session's transaction.
  void dispatch(Session& session, const Command* command, Words words);
  // Replies with the error for a request that was not admitted, and makes the session's transaction fail, if it has
  // one.
  void refuse(Session& session, const Command* command, Bytes message);
  Args arguments_of(size_t command_id, Words request) const {
    return Args(request.subspan(commands_.all()[command_id].parent == nullptr ? 1 : 2), &keyspace_.refusal);
  }
  // Runs the handler, again if it needed room. It records a write's request as its effect unless the handler gave its
  // own.
  void run_handler(Call& call);
  // Runs the handler once. Returns false if it should run again, now that there is room for `granted_bytes`.
  bool try_handler(Call& call, size_t& granted_bytes);
  void count_call(const Call& call, size_t id, int64_t ns, bool failed);
  // Serves the blocked clients that are ready, lets the frozen clock move on, and evicts keys if a write passed the
  // limit.
  void between_commands(const Command* command);
  // Frees some deleted data, and compacts the arena if it has too many gaps and the command may add data.
  void tidy_after(const Command& command, size_t allocated_bytes);

  // These are in engine_admission.cpp.
  //
  // Returns whether the request must be held for a pause, the disk, memory, or a turn outside the event loop.
  bool must_wait(Session& session, const Command& command, Words words);
  // This and the admit_...() functions return what admit() does.
  Bytes find_refusal(const Session& session, const Command& command, Words words);
  // Checks memory, the disk and the server's role.
  Bytes admit_write(const Session& session, const Command& command, CommandFlags flags, Words words);
  // Refuses what a RESP2 subscriber, a monitor or a replica may not send.
  Bytes admit_in_mode(const Session& session, const Command& command);
  // Refuses what may not run while a replica's data is stale, or during serve_others().
  Bytes admit_while_restricted(const Session& session, const Command& command) const;
  // Returns the memory that a command from the log or a primary may need.
  size_t replay_bytes(const Session& session, const Command& command, Words words);
  // Frees memory without evicting the call's own keys, and returns whether `bytes` more now fit.
  bool make_room_for(Call& call, size_t bytes);
  std::string unknown_command_message(Words words) const;
  // Returns a view of the message, which is good until the next call.
  Bytes keep_refusal(std::string message);

  // These are in engine_blocking.cpp.
  //
  // Runs a blocked command again. Returns false if a pause forbids that, so that the other waiters are put off too.
  bool retry(Session& session, const Waiters::Request& request);
  // Does one step of the oldest sliced command, and replies if that ends it. Returns false if there is none.
  bool step_sliced_command();
  // Counts a blocked command that ends without running again.
  void count_ended_wait(const Session& session, bool failed);
  // Ends the session's wait, and tells its link to send the reply, which starts at `reply_mark`.
  void wake(Session& session, size_t reply_mark);
  void stop_waiting(Session& session);

  const CommandTable& commands_;
  Keyspace& keyspace_;
  Clients& clients_;
  Profiler& profiler_;
  Host& host_;
  Services* services_ = nullptr;
  WriteGate* write_gate_ = nullptr;
  Router* router_ = nullptr;

  Refusals refusals_;
  // During serve_others(), this holds that call's arguments. Otherwise it is empty.
  struct {
    Bytes refusal;
    CommandFlags allowed = 0;
  } interruption_;
  std::deque<std::pair<Session*, std::unique_ptr<SlicedCommand>>> sliced_commands_;
  std::string refusal_text_;
  bool last_was_small_ = false;           // The request that has just been run did very little.
  bool timed_from_last_reading_ = false;  // The next execute() need not read the profiler's clock first.
  bool had_room_ = true;
  bool was_misrouted_ = false;  // The last refusal came from the router, and so must reach the client as it is.
  size_t depth_ = 0;            // How many commands are running, one inside another.
};

}  // namespace sardine
