#include "engine/engine.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include "engine/call.h"
#include "engine/clients.h"
#include "engine/command_keys.h"
#include "engine/lookahead.h"
#include "engine/stats/profiler.h"

namespace sardine {
namespace {

constexpr size_t kMaxErrorCodes = 128;

// Returns whether a call did so little that timing it is not worth a separate reading of the clock.
bool was_small(const Command& command, Words request, size_t reply_bytes) {
  constexpr size_t kMaxWords = 8;
  constexpr size_t kMaxBytes = 1024;
  if (request.size() > kMaxWords || !command.has(kFast | kUsuallyFast)) return false;
  size_t bytes = reply_bytes;
  for (const Bytes word : request) bytes += word.size();
  return bytes <= kMaxBytes;
}

}  // namespace

Engine::Turn::Turn(Clients& clients, Session& session) : clients_(clients), outer_(clients.sessions.running) {
  clients.sessions.running = &session;
  session.replying = true;
}

Engine::Turn::~Turn() {
  Session& session = *clients_.sessions.running;
  clients_.sessions.running = outer_;
  session.replying = false;
  session.release_pushes();
}

Engine::Engine(const CommandTable& commands, Keyspace& keyspace, Clients& clients, Profiler& profiler, Host& host)
    : commands_(commands), keyspace_(keyspace), clients_(clients), profiler_(profiler), host_(host) {
  keyspace.housekeeper.scheduler().add({"sliced commands", [this] { return step_sliced_command(); }});
}

void Engine::attach(Session& session) { clients_.add(session); }

void Engine::detach(Session& session) {
  clients_.remove(session);
  stop_waiting(session);
}

size_t Engine::run(Session& session, std::span<const Words> requests, size_t max_reply_bytes) {
  const Turn turn(clients_, session);
  profiler_.begin_work();
  Lookahead ahead(requests, commands_, keyspace_.storage, keyspace_.locality);
  if (!is_serving_others()) keyspace_.now.advance();
  // Keys are looked up before a command runs too, and in a replay those lookups must not expire them either.
  const absl::Cleanup restore = [&, was_replaying = keyspace_.now.is_replaying()] {
    keyspace_.now.set_replaying(was_replaying);
  };
  keyspace_.now.set_replaying(session.replays);
  size_t done = 0;
  for (; done < requests.size() && !session.closing && session.reply.buffer().size() <= max_reply_bytes; ++done) {
    const Lookahead::Upcoming& upcoming = ahead.next(keyspace_.databases[session.database].table());
    const Command* named = upcoming.command;
    const Command* command = named == nullptr && session.replays ? commands_.resolve_original(requests[done]) : named;
    if (session.abandoned && !session.transaction && command != nullptr && may_block(*command, requests[done])) {
      // The client is gone, so whatever the command popped would be lost. Later requests may depend on it, so they are
      // not run either.
      session.closing = true;
      break;
    }
    if (command != nullptr && must_wait(session, *command, requests[done])) {
      session.held = true;
      break;
    }
    keyspace_.storage.hashed_ahead = upcoming.has_key ? &upcoming.key : nullptr;
    keyspace_.notes_use = !session.no_touch || (command != nullptr && command->has(kAlwaysTouches));
    const size_t reply_mark = session.reply.mark();
    profiler_.expect_repeat(ahead.following() == command && !session.replays_log());
    dispatch(session, command, requests[done]);
    if (session.is_asking && !session.transaction) session.is_asking = command != nullptr && command->has(kSetsAsking);
    if (session.blocked) {
      ++done;
      break;
    }
    session.drop_reply_if_unwanted(reply_mark);
    if (!is_serving_others()) between_commands(command);
    session.release_pushes();
  }
  keyspace_.storage.hashed_ahead = nullptr;
  keyspace_.notes_use = true;
  return done;
}

void Engine::between_commands(const Command* command) {
  if (keyspace_.waiters.has_ready_lines()) serve_waiters();
  // A batch of small commands is over in microseconds, so they can share one reading of the clock.
  if (!last_was_small_) keyspace_.now.advance();
  last_was_small_ = false;
  if (command != nullptr && command->has(kWrite | kMayWrite | kNotQueued) && !clients_.sessions.running->replays) {
    keyspace_.memory.settle_overrun();
  }
}

// Frees some garbage, and compacts the arena if it has too many gaps.
//
// Blocks move only here, in admission and in housekeeping, when no handler holds a view: a transaction or a script
// holds none between its commands. A command that only deletes does not cause compaction, since it takes no more
// memory, and the blocks that would be moved may be deleted next.
void Engine::tidy_after(const Command& command, size_t allocated_bytes) {
  keyspace_.storage.disposal.keep_pace();
  Arena& arena = keyspace_.storage.arena;
  // A command that replaces a large value is often run again, and then takes the room that the old value has left.
  if (arena.has_too_many_gaps(allocated_bytes) &&
      (command.has(kDenyOom | kUsesReserve) || keyspace_.settings.stress_store)) {
    arena.compact();
    profiler_.read();
  }
}

bool Engine::run_housekeeping() {
  const int64_t start = profiler_.begin_work();
  const bool more = keyspace_.housekeeper.run_slice();
  const int64_t ns = profiler_.ns_since(start);
  profiler_.loop().housekeeping_ns += ns;
  profiler_.note_stall("housekeeping", ns);
  return more;
}

bool Engine::serve_others(Bytes refusal, CommandFlag allowed) {
  const HashedKey* hashed_ahead = keyspace_.storage.hashed_ahead;
  const bool notes_use = keyspace_.notes_use;
  const bool command_wrote = keyspace_.command_wrote;
  interruption_ = {refusal, allowed};
  const bool serving = host_.serve_others();
  interruption_ = {};
  keyspace_.storage.hashed_ahead = hashed_ahead;
  keyspace_.notes_use = notes_use;
  keyspace_.command_wrote = command_wrote;
  return serving;
}

void Engine::dispatch(Session& session, const Command* command, Words words) {
  session.last_command = command;
  if (const Bytes refusal = admit(session, command, words); !refusal.empty()) {
    if (command != nullptr && command->has(kRunsTransaction)) clients_.notifier.tell_monitors(session, *command, words);
    refuse(session, command, refusal);
    was_misrouted_ = false;
    profiler_.read();
    return;
  }
  if (session.transaction && !command->has(kNotQueued)) {
    session.transaction->add(*command, words);
    session.reply.status("QUEUED");
    profiler_.read();
  } else {
    timed_from_last_reading_ = true;
    execute(session, *command, words, /*may_block=*/true);
  }
}

void Engine::refuse(Session& session, const Command* command, Bytes message) {
  if (command != nullptr && command->has(kRunsTransaction)) {
    session.transaction.reset();
    clients_.unwatch(session);
    if (was_misrouted_) return reply_error(session, message);
    if (message.starts_with("ERR ")) message.remove_prefix(4);
    reply_error(session, fmt::format("EXECABORT Transaction discarded because of: {}", message));
    return;
  }
  if (session.transaction) session.transaction->refused_a_command = true;
  reply_error(session, message);
}

bool Engine::execute(Session& session, const Command& command, Words words, bool may_block) {
  const size_t id = commands_.id_of(command);
  Call call = {.engine = *this,
               .keyspace = keyspace_,
               .clients = clients_,
               .services = services_,
               .session = session,
               .command = command,
               .request = words,
               .args = arguments_of(id, words),
               .db = keyspace_.databases[session.database],
               .reply = session.reply,
               .may_block = may_block,
               .may_be_refused = depth_ == 0 && !session.replays};
  const size_t mark = session.reply.mark();
  Effects& effects = keyspace_.effects;
  const uint64_t logged_bytes = effects.log.offset();
  const uint64_t allocated_before = keyspace_.storage.arena.allocated_bytes();
  const bool outermost = depth_ == 0;
  // A blocked client's command may run in the middle of a replay.
  const bool was_replaying = keyspace_.now.is_replaying();
  ++depth_;
  if (outermost) {
    keyspace_.command_wrote = false;
    keyspace_.now.set_replaying(session.replays);
    effects.log.begin_unit();
    effects.replicas.begin_unit();
  }
  if (clients_.notifier.observes_commands()) clients_.notifier.before_command(session, command, words);
  const bool is_request = timed_from_last_reading_;
  timed_from_last_reading_ = false;
  const int64_t start = is_request ? profiler_.last_reading() : profiler_.read();

  run_handler(call);
  keyspace_.storage.fields_hidden_before_ms = 0;
  --depth_;
  if (outermost) {
    keyspace_.now.set_replaying(was_replaying);
    effects.log.end_unit();
    effects.replicas.end_unit();
    const bool wrote = call.has_own_effect || keyspace_.command_wrote;
    if (wrote && effects.log.offset() != logged_bytes && session.kind != ClientKind::kPrimary &&
        session.replies == Replies::kOn) {
      session.unlogged_replies.emplace_back(mark, session.reply.mark());
    }
  }
  const Bytes reply = session.reply.buffer().view().substr(mark);
  const bool failed = reply.starts_with('-');
  if (!call.block_request) {
    ++clients_.stats.total_commands_processed;
    last_was_small_ = is_request && was_small(command, words, reply.size());
    if (last_was_small_ && profiler_.may_defer_call() && !failed) {
      profiler_.defer_call(id);
    } else if (!session.replays_log()) {
      count_call(call, id, profiler_.ns_since(start), failed);
    }
  }
  if (clients_.notifier.observes_commands()) {
    clients_.notifier.after_command(session, command, words, outermost);
    profiler_.read();
  }
  if (!is_serving_others()) tidy_after(command, keyspace_.storage.arena.allocated_bytes() - allocated_before);
  if (call.block_request) keyspace_.waiters.add(session, id, words, *call.block_request, keyspace_.clock.steady_us());
  return !call.block_request;
}

void Engine::count_call(const Call& call, size_t id, int64_t ns, bool failed) {
  profiler_.count_call(id, ns, failed, depth_ == 0);
  if (profiler_.is_slow(ns)) profiler_.note_slow_call(call.session, call.command, call.request, ns);
}

void Engine::run_handler(Call& call) {
  // The transaction or script that this command is part of may have written already.
  const bool outer_wrote = keyspace_.command_wrote;
  keyspace_.command_wrote = false;
  // A write's reply is never refused: it may hold the only copy of what was removed.
  call.reply.set_capped(!call.command.has(kWrite));
  size_t granted_bytes = 0;
  bool is_done = false;
  while (!is_done) is_done = try_handler(call, granted_bytes);
  if (keyspace_.command_wrote && call.command.has(kWrite) && !call.has_own_effect) {
    // The original name is logged, so that the log still loads when commands are renamed differently.
    const Bytes name = commands_.has_renames() ? call.command.top_name() : call.request[0];
    keyspace_.effects.record(call.db.index(), {name}, call.request.subspan(1), call.session.audience);
  }
  keyspace_.command_wrote = keyspace_.command_wrote || outer_wrote;
}

bool Engine::try_handler(Call& call, size_t& granted_bytes) {
  const size_t mark = call.reply.mark();
  Refusal& refusal = keyspace_.refusal;
  refusal.reset(call.command.acts_only_on_keys() && !call.session.replays);
  try {
    call.command.run(call);
  } catch (const CommandError& error) {
    refusal.record(error.what());
  } catch (const NeedsRoom& need) {
    if (!refusal.is_pending()) {
      refusal.reset(false);
      call.reply.rewind(mark);
      call.args = arguments_of(commands_.id_of(call.command), call.request);
      // The need is an estimate. Each try gets clearly more than the last, so that there are few.
      granted_bytes = std::max(need.bytes + need.bytes / 32, granted_bytes + granted_bytes / 4);
      if (make_room_for(call, granted_bytes)) return false;
      refusal.record(kOutOfMemory);
    }
  }
  if (refusal.is_pending()) {
    call.reply.rewind(mark);
    call.block_request.reset();
    reply_error(call.session, refusal.message());
  }
  refusal.reset(false);
  return true;
}

void Engine::count_rejection(const Command& command) { profiler_.count_rejection(commands_.id_of(command)); }

void Engine::reply_error(Session& session, Bytes message) {
  session.reply.error(message);
  if (session.replays) session.closing = true;
  ++clients_.stats.total_error_replies;
  auto& counts = clients_.stats.errors_by_code;
  const Bytes code = message.substr(0, message.find(' '));
  if (const auto known = counts.find(code); known != counts.end()) {
    ++known->second;
  } else if (counts.size() < kMaxErrorCodes) {
    counts.emplace(code, 1);
  }
}

}  // namespace sardine
