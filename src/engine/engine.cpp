#include "engine/engine.h"

#include <fmt/core.h>

#include "engine/acl/denial_log.h"
#include "engine/acl/guard.h"
#include "engine/acl/users.h"
#include "engine/call.h"
#include "engine/followers.h"
#include "engine/lookahead.h"
#include "engine/profiler.h"

namespace sardine {
namespace {

constexpr size_t kMaxErrorCodes = 128;

CommandTable renamed(CommandTable commands, const std::vector<ConfigLine>& renames) {
  for (const ConfigLine& line : renames) {
    try {
      commands.rename(line.values[0], line.values[1]);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}: 'rename-command': {}", line.place(), error.what()));
    }
  }
  return commands;
}

// XREAD and XREADGROUP block only when they are asked to.
bool is_blocking(const Command& command, Words words) {
  const auto asks_to = [](Bytes word) { return equals_ignoring_case(word, "block"); };
  return command.has(kBlocking) && (command.keys[0].keyword == nullptr || std::ranges::any_of(words, asks_to));
}

void drop_reply(Session& session, size_t mark) {
  session.reply.rewind(mark);
  if (session.replies == Replies::kSkipOne) session.replies = Replies::kOn;
  if (session.replies == Replies::kSkipTwo) session.replies = Replies::kSkipOne;
}

// Whether a call did so little that its time is not worth a reading of its own.
bool was_small(const Command& command, Words request, size_t reply_bytes) {
  constexpr size_t kMaxWords = 8;
  constexpr size_t kMaxBytes = 1024;
  if (request.size() > kMaxWords || !(command.has(kFast) || command.name == "set")) return false;
  size_t bytes = reply_bytes;
  for (const Bytes word : request) bytes += word.size();
  return bytes <= kMaxBytes;
}

void release_pushes(Session& session) {
  Buffer& pushes = session.later_pushes.buffer();
  if (pushes.empty()) return;
  session.reply.buffer().append(pushes.view());
  pushes.release();
}

}  // namespace

// For as long as a client's requests run. Those of others may run meanwhile, and have turns inside this one.
class Engine::Turn {
 public:
  Turn(Engine& engine, Session& session) : engine_(engine), outer_(std::exchange(engine.running_, &session)) {
    session.replying = true;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    Session& session = *std::exchange(engine_.running_, outer_);
    session.replying = false;
    release_pushes(session);
  }

 private:
  Engine& engine_;
  Session* outer_;
};

Engine::Engine(Settings settings, const std::vector<CommandFamily>& families, Host& host, Clock& clock,
               const EngineSeeds& seeds)
    : settings_(std::move(settings)),
      commands_(renamed(CommandTable(families), settings_.renamed_commands)),
      host_(host),
      clock_(clock),
      random_(seeds.random),
      context_({.secret = seeds.hash_secret,
                .start_ms = clock.unix_us() / 1000,
                .stress = settings_.stress_store,
                .settings = &settings_},
               clock),
      memory_(settings_, host, context_, databases_, random_),
      housekeeper_(context_, databases_, memory_, clock, [this] { return step_errand(); }),
      followers_(std::make_unique<Followers>(*this, context_.listener)),
      profiler_(std::make_unique<Profiler>(settings_, clock, commands_.all().size())),
      users_(std::make_unique<acl::Users>(settings_, commands_)),
      denial_log_(std::make_unique<acl::DenialLog>()) {
  for (size_t index = 0; std::cmp_less(index, settings_.databases); ++index) databases_.emplace_back(context_, index);
  check_load_skip();
}

void Engine::check_load_skip() const {
  for (const std::string& name : settings_.load_skip) {
    if (commands_.find_original(name) == nullptr) continue;
    throw std::runtime_error(fmt::format("load-skip is for what Sardine lacks, and cannot name {}", uppercase(name)));
  }
}

Engine::~Engine() = default;

void Engine::attach(Session& session) {
  session.id = ++last_session_id_;
  reset(session);
  session.created_ms = session.active_ms = context_.now.recent_ms();
  sessions_.emplace(session.id, &session);
}

void Engine::detach(Session& session) {
  reset(session);
  stop_waiting(session);
  sessions_.erase(session.id);
}

void Engine::disconnect(Session& session) {
  session.closing = true;
  if (&session != running_ && session.link != nullptr) session.link->close();
}

void Engine::reset(Session& session) {
  session.transaction.reset();
  unwatch(session);
  followers_->forget(session);
  session.user = users_->find(acl::kDefaultUser);
  session.authenticated = is_open_to_all();
}

void Engine::unwatch(Session& session) {
  for (const auto& [database, key] : session.watched) {
    databases_[database].watches().remove(key, session.watched_key_changed);
  }
  session.watched.clear();
  session.watched_key_changed = false;
}

size_t Engine::run(Session& session, std::span<const Words> requests, size_t max_reply_bytes) {
  const Turn turn(*this, session);
  profiler_->begin_work();
  Lookahead ahead(requests, commands_, context_.storage);
  if (!is_serving_others()) context_.now.advance();
  size_t done = 0;
  for (; done < requests.size() && !session.closing && session.reply.buffer().size() <= max_reply_bytes; ++done) {
    const auto& [named, has_key, prefetch, key] = ahead.next(databases_[session.database].table());
    const Command* command = named == nullptr && session.replays ? commands_.resolve_original(requests[done]) : named;
    if (session.abandoned && !session.transaction && command != nullptr && is_blocking(*command, requests[done])) {
      // What it took would be lost, and what follows may count on it.
      session.closing = true;
      break;
    }
    if (command != nullptr && must_wait(session, *command, requests[done])) {
      session.held = true;
      break;
    }
    context_.hashed_ahead = has_key ? &key : nullptr;
    context_.notes_use = !session.no_touch || (command != nullptr && command->name == "touch");
    const size_t reply_mark = session.reply.mark();
    profiler_->expect_repeat(ahead.following() == command && !session.replays_log());
    dispatch(session, command, requests[done]);
    if (session.blocked) {
      ++done;
      break;
    }
    if (session.replies != Replies::kOn) drop_reply(session, reply_mark);
    if (!is_serving_others()) between_commands(command);
    release_pushes(session);
  }
  context_.hashed_ahead = nullptr;
  context_.notes_use = true;
  return done;
}

bool Engine::must_wait(Session& session, const Command& command, Words words) {
  if (pause_.holds(session, &command)) return true;
  const uint32_t flags = session.flags_of(command);
  if ((flags & (kWrite | kMayWrite | kRunsLong)) == 0 || is_serving_others()) return false;
  if (session.transaction && !command.has(kNotQueued)) return false;
  if ((flags & (kWrite | kMayWrite)) != 0 && write_gate_ != nullptr && command.takes(words.size()) &&
      !needs_auth(session) && write_gate_->holds_writes()) {
    return true;
  }
  if (session.replays && (flags & (kDenyOom | kUsesReserve)) != 0) {
    // A log is loaded whole in any case, since it may be the only copy.
    const MemoryLimit::Pace pace = memory_.pace_replay_of(replay_bytes(session, command, words));
    if (pace == MemoryLimit::Pace::kWait || (pace == MemoryLimit::Pace::kFull && !session.replays_log())) return true;
  }
  return (flags & kRunsLong) != 0 && !host_.request_long_turn();
}

void Engine::between_commands(const Command* command) {
  if (context_.waiters.has_ready_lines()) serve_waiters();
  // A batch of fast commands is over in microseconds, so they can share one reading of the clock.
  if (command == nullptr || !command->has(kFast)) context_.now.advance();
  if (command != nullptr && command->has(kWrite | kMayWrite | kNotQueued) && !running_->replays)
    memory_.settle_overrun();
}

// Blocks move only here, in admission and in housekeeping, when no handler holds a view: a transaction or a script
// holds none between its commands. Deleting takes no more memory, and what it would have moved may be the next to go.
void Engine::tidy_after(const Command& command) {
  context_.storage.disposal.keep_pace();
  Arena& arena = context_.storage.arena;
  if (arena.has_too_many_holes() && (command.has(kDenyOom | kUsesReserve) || settings_.stress_store)) {
    arena.compact();
    profiler_->read();
  }
}

bool Engine::keep_house() {
  const int64_t start = profiler_->begin_work();
  const bool more = housekeeper_.run_slice();
  const int64_t ns = profiler_->ns_since(start);
  profiler_->loop().housekeeping_ns += ns;
  profiler_->note_stall("housekeeping", ns);
  return more;
}

bool Engine::serve_others(Bytes refusal, CommandFlag allowed) {
  const HashedKey* hashed_ahead = context_.hashed_ahead;
  const bool notes_use = context_.notes_use;
  interruption_ = {refusal, allowed};
  const bool serving = host_.serve_others();
  interruption_ = {};
  context_.hashed_ahead = hashed_ahead;
  context_.notes_use = notes_use;
  return serving;
}

void Engine::dispatch(Session& session, const Command* command, Words words) {
  session.last_command = command;
  try {
    admit(session, command, words);
  } catch (const CommandError& error) {
    if (command != nullptr && command->name == "exec") followers_->tell_monitors(session, *command, words);
    refuse(session, command, error.what());
    profiler_->read();
    return;
  }
  if (session.transaction && !command->has(kNotQueued)) {
    session.transaction->add(*command, words);
    session.reply.status("QUEUED");
    profiler_->read();
  } else {
    timed_from_last_reading_ = true;
    execute(session, *command, words, /*may_block=*/true);
  }
}

void Engine::refuse(Session& session, const Command* command, Bytes message) {
  if (command != nullptr && command->name == "exec") {
    session.transaction.reset();
    unwatch(session);
    if (message.starts_with("ERR ")) message.remove_prefix(4);
    reply_error(session, fmt::format("EXECABORT Transaction discarded because of: {}", message));
    return;
  }
  if (session.transaction) session.transaction->refused_a_command = true;
  reply_error(session, message);
}

bool Engine::execute(Session& session, const Command& command, Words words, bool may_block) {
  const size_t id = commands_.id_of(command);
  const Args args(words.subspan(commands_.all()[id].parent == nullptr ? 1 : 2));
  Call call{*this,         session,   command,
            words,         args,      databases_[session.database],
            session.reply, may_block, depth_ == 0 && !session.replays};
  const size_t mark = session.reply.mark();
  Effects& effects = context_.effects;
  const uint64_t logged_bytes = effects.log.offset();
  const bool outermost = depth_++ == 0;
  if (outermost) {
    context_.now.set_replaying(session.replays);
    effects.log.begin_unit();
    effects.replicas.begin_unit();
  }
  const uint64_t changes = context_.stats.changes;
  if (followers_->follow_commands()) followers_->before_command(session, command, words);
  const bool is_request = std::exchange(timed_from_last_reading_, false);
  const int64_t start = is_request ? profiler_->last_reading() : profiler_->read();

  run_handler(call);
  context_.storage.fields_hidden_before_ms = 0;
  --depth_;
  if (outermost) {
    context_.now.set_replaying(false);

    effects.log.end_unit();
    effects.replicas.end_unit();
    const bool wrote = call.named_its_effect || context_.stats.changes != changes;
    if (wrote && effects.log.offset() != logged_bytes && session.kind != ClientKind::kPrimary &&
        session.replies == Replies::kOn) {
      session.unlogged_replies.emplace_back(mark, session.reply.mark());
    }
  }
  const Bytes reply = session.reply.buffer().view().substr(mark);
  const bool failed = reply.starts_with('-');
  if (!call.need) {
    ++context_.stats.total_commands_processed;
    if (is_request && profiler_->may_put_off() && !failed && was_small(command, words, reply.size())) {
      profiler_->put_off(id);
    } else if (!session.replays_log()) {
      count_call(call, id, profiler_->ns_since(start), failed);
    }
  }
  if (followers_->follow_commands()) {
    followers_->after_command(session, command, words, outermost);
    profiler_->read();
  }
  if (!is_serving_others()) tidy_after(command);
  if (call.need) context_.waiters.add(session, command, words, *call.need, clock_.steady_us());
  return !call.need;
}

void Engine::count_call(const Call& call, size_t id, int64_t ns, bool failed) {
  profiler_->count_call(id, ns, failed, depth_ == 0);
  if (profiler_->is_slow(ns)) profiler_->note_slow_call(call.session, call.command, call.request, ns);
}

// For a blocked command that ends without running again.
void Engine::count_ended_wait(const Session& session, bool failed) {
  ++context_.stats.total_commands_processed;
  profiler_->count_call(commands_.id_of(*session.last_command), 0, failed, true);
}

void Engine::run_handler(Call& call) {
  const uint64_t changes = context_.stats.changes;
  // A write's reply is never refused: it may hold the only copy of what was removed.
  call.reply.set_capped(!call.command.has(kWrite));
  for (size_t granted_bytes = 0; !try_handler(call, granted_bytes);) {
  }
  if (context_.stats.changes != changes && call.command.has(kWrite) && !call.named_its_effect) {
    // The log must still load when commands are renamed otherwise.
    const Bytes name = commands_.has_renames() ? call.command.top_name() : call.request[0];
    context_.effects.record(call.db.index(), {name}, call.request.subspan(1), call.session.audience);
  }
}

// Returns false if the handler should run again, now that there is room for `granted_bytes`.
bool Engine::try_handler(Call& call, size_t& granted_bytes) {
  const size_t mark = call.reply.mark();
  const Args args = call.args;
  try {
    call.command.run(call);
  } catch (const CommandError& error) {
    call.reply.rewind(mark);
    reply_error(call.session, error.what());
  } catch (const NeedsRoom& need) {
    call.reply.rewind(mark);
    call.args = args;
    // The need is an estimate. Each try gets clearly more than the last, so that there are few.
    granted_bytes = std::max(need.bytes + need.bytes / 32, granted_bytes + granted_bytes / 4);
    if (make_room_for(call, granted_bytes)) return false;
    reply_error(call.session, kOutOfMemory);
  }
  return true;
}

void Engine::serve_waiters() {
  context_.waiters.serve_ready_lines(
      [&](size_t database, Type type, Bytes key) {
        const Any value = databases_[database].peek(key);
        const bool is_available = value && value.type() == type;
        context_.storage.fields_hidden_before_ms = 0;
        return is_available;
      },
      [&](Session& session, const Waiters::Request& request) { return retry(session, request); });
  profiler_->read();
}

bool Engine::retry(Session& session, const Waiters::Request& request) {
  // What a closing session took would be lost.
  if (session.closing) return true;
  if (pause_.holds(session, request.command)) return false;
  const std::vector<Bytes> words(request.words.begin(), request.words.end());
  const size_t reply_mark = session.reply.mark();
  const Turn turn(*this, session);
  if (const auto denial = acl::find_denial(session, *request.command, words)) {
    profiler_->count_rejection(commands_.id_of(*request.command));
    reply_error(session, acl::refuse(*this, session, *denial));
  } else if (!execute(session, *request.command, words, /*may_block=*/true)) {
    if (!session.later_pushes.buffer().empty()) session.link->wake();
    return true;
  }
  wake(session, reply_mark);
  return true;
}

void Engine::time_out_waiters() {
  const int64_t now_us = clock_.steady_us();
  context_.waiters.ring_alarms(now_us);
  if (context_.waiters.has_ready_lines() && !is_serving_others()) {
    context_.now.advance();
    serve_waiters();
  }
  while (Session* session = context_.waiters.overdue(now_us)) unblock(*session);
}

void Engine::unblock(Session& session, Bytes error) {
  const size_t reply_mark = session.reply.mark();
  if (error.empty()) {
    session.reply_to_wait ? session.reply_to_wait(session.reply) : session.reply.null_array();
  } else {
    reply_error(session, error);
  }
  count_ended_wait(session, !error.empty());
  wake(session, reply_mark);
}

void Engine::wake(Session& session, size_t reply_mark) {
  if (session.replies != Replies::kOn) drop_reply(session, reply_mark);
  stop_waiting(session);
  session.active_ms = context_.now.recent_ms();
  session.link->wake();
}

void Engine::stop_waiting(Session& session) {
  context_.waiters.remove(session);
  session.reply_to_wait = nullptr;
  std::erase_if(errands_, [&](const auto& errand) { return errand.first == &session; });
}

void Engine::run_errand(Call& call, std::unique_ptr<Errand> errand) {
  // A short one is not worth waiting for housekeeping.
  const int64_t end_us = clock_.steady_us() + Housekeeper::kSliceUs;
  while (errand->step()) {
    if (!call.may_block || clock_.steady_us() < end_us) continue;
    call.need = Need{};
    errands_.emplace_back(&call.session, std::move(errand));
    return;
  }
  errand->reply(call.reply);
}

bool Engine::step_errand() {
  if (errands_.empty()) return false;
  auto& [session, errand] = errands_.front();
  if (errand->step()) return true;
  const size_t reply_mark = session->reply.mark();
  session->reply.set_capped(false);
  errand->reply(session->reply);
  count_ended_wait(*session, false);
  wake(*session, reply_mark);
  return true;
}

void Engine::reply_error(Session& session, Bytes message) {
  session.reply.error(message);
  if (session.replays) session.closing = true;
  ++context_.stats.total_error_replies;
  auto& counts = context_.stats.errors_by_code;
  const std::string code(message.substr(0, message.find(' ')));
  if (counts.size() < kMaxErrorCodes || counts.contains(code)) ++counts[code];
}

}  // namespace sardine
