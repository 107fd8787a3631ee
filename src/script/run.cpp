#include "script/run.h"

#include <fmt/core.h>

#include "base/log.h"
#include "engine/acl/guard.h"
#include "script/replies.h"

namespace sardine::script {
namespace {

constexpr int64_t kTurnIntervalUs = 1000;
constexpr size_t kMaxKeptReplyBytes = size_t{16} * 1024;

}  // namespace

size_t memory_limit(const Settings& settings) {
  constexpr int64_t kLeastBytes = int64_t{16} << 20;
  constexpr int64_t kMostBytes = int64_t{1} << 30;
  if (settings.lua_memory_limit > 0) return static_cast<size_t>(settings.lua_memory_limit);
  return static_cast<size_t>(settings.maxmemory == 0 ? kMostBytes
                                                     : std::clamp(settings.maxmemory / 4, kLeastBytes, kMostBytes));
}

Run::Run(Call& call, Workspace& workspace, Kind kind, const Program& program)
    : call_(call),
      engine_(call.engine),
      keyspace_(call.keyspace),
      workspace_(workspace),
      kind_(kind),
      program_(program),
      start_us_(keyspace_.clock.steady_us()) {
  // What is replayed has run once already, and must do the same again.
  if (!call.session.replays) {
    if (Router* router = engine_.router()) route_program(*router);
    admit_program();
    memory_limit = script::memory_limit(keyspace_.settings);
  }
  Session& own = session();
  own.caller = &call.session;
  own.database = call.session.database;
  own.replays = call.session.replays;
  own.audience = kToAll;
  own.reply.use_resp3(false);
  workspace.running = this;
}

Run::~Run() {
  workspace_.running = nullptr;
  session().caller = nullptr;
  if (Buffer& replies = session().reply.buffer(); replies.capacity() > kMaxKeptReplyBytes) replies.release();
}

// Only now is it known whether the program writes, in which case a replica sends it to the primary.
void Run::route_program(Router& router) {
  if (has(kNoCluster) && keyspace_.settings.cluster_enabled)
    throw CommandError("ERR Can not run script on cluster, 'no-cluster' flag is set.");
  if (has(kUndeclared)) return;
  const Route route = router.route(call_.session, call_.command, call_.request, /*writes=*/!has(kNoWrites));
  // A transaction has been admitted whole, and an earlier part of it may have deleted a key of a moving slot.
  if (route.verdict != Route::Verdict::kHere && call_.may_block) throw CommandError(std::string(route.error));
  slot_ = route.slot;
}

void Run::admit_program() const {
  const Bytes stale = engine_.stale_data_refusal();
  if (!stale.empty() && !has(kAllowStale)) throw CommandError(std::string(stale));
  if (has(kUndeclared | kNoWrites)) return;
  if (!has(kAllowOom) && !engine_.had_room()) throw CommandError(kOutOfMemory);
  if (const Bytes refusal = engine_.write_refusal(); !refusal.empty()) throw CommandError(std::string(refusal));
  if (call_.command.has(kReadOnly)) {
    throw CommandError("ERR Can not execute a script with write flag using *_ro command.");
  }
}

void Run::perform(Vm& vm, FunctionRef<int(lua_State*)> prepare) {
  const size_t mark = call_.reply.mark();
  const auto failure = vm.run(*this, [&](lua_State* lua) {
    program_.function.push(lua);
    lua_call(lua, prepare(lua), 1);
    reply_with_value(lua, *this);
  });
  if (!failure) return;
  call_.reply.rewind(mark);
  const auto& [message, place, counted] = *failure;
  reply_error(fmt::format("{} script: {}{}{}.", message, program_.name, place.empty() ? "" : ", on ", place), counted);
}

void Run::reply_error(Bytes message, bool counted) {
  if (counted) {
    call_.reply.error(message);
  } else {
    engine_.reply_error(call_.session, message);
  }
}

Bytes Run::run_command() {
  Buffer& reply = session().reply.buffer();
  reply.clear();
  const CommandTable& commands = engine_.commands();
  const Command* command = commands.resolve(words());
  if (command == nullptr && session().replays) command = commands.resolve_original(words());
  if (const Bytes refusal = admit(command); !refusal.empty()) {
    engine_.reply_error(session(), refusal);
    return reply.view();
  }
  wrote_ = wrote_ || command->has(kWrite);
  engine_.execute(session(), *command, words());

  return reply.view();
}

Bytes Run::admit(const Command* command) {
  if (command == nullptr) return "ERR Unknown Redis command called from script";
  Bytes refusal = refusal_of(*command);
  if (refusal.empty()) {
    if (const Bytes engines = engine_.admit(session(), command, words()); !engines.empty()) return engines;
    if (command->has(kWrite | kMayWrite)) refusal = refusal_of_write(*command);
    if (Router* router = engine_.router(); router != nullptr && refusal.empty() && !session().replays) {
      refusal = refusal_of_keys(*router, *command);
    }
  }
  if (!refusal.empty()) engine_.count_rejection(*command);
  return refusal;
}

Bytes Run::refusal_of(const Command& command) const {
  if (!command.takes(workspace_.words.size())) return "ERR Wrong number of args calling Redis command from script";
  if (command.has(kNoScript)) return "ERR This Redis command is not allowed from script";
  const bool is_stale = !engine_.stale_data_refusal().empty() && !call_.session.replays;
  return is_stale && !command.has(kStale) ? "ERR Can not execute the command on a stale replica" : Bytes();
}

Bytes Run::refusal_of_write(const Command& command) const {
  if (has(kNoWrites) || call_.command.has(kReadOnly)) {
    return "ERR Write commands are not allowed from read-only scripts.";
  }
  // Once it has written, a script must be able to finish.
  if (wrote_ || !command.has(kWrite) || call_.session.replays) return {};
  if (const Bytes refusal = engine_.write_refusal(); !refusal.empty()) return refusal;
  if (has(kAllowOom) || engine_.had_room()) return {};
  const bool lacks_reserve = command.has(kUsesReserve) && !keyspace_.memory.has_reserve(0);
  return command.has(kDenyOom) || lacks_reserve ? kOutOfMemory : Bytes();
}

Bytes Run::refusal_of_keys(Router& router, const Command& command) {
  using enum Route::Verdict;
  const Route route = router.route(session(), command, words());
  if (route.verdict == kDown) return "ERR Script attempted to execute a command while the cluster is down";
  if (route.verdict == kDownForWrites) {
    return "ERR Script attempted to execute a write command while the cluster is down and readonly";
  }
  if (route.verdict != kHere) return "ERR Script attempted to access a non local key in a cluster node";
  if (has(kUndeclared | kAllowCrossSlotKeys) || !route.slot) return {};
  if (!slot_) slot_ = route.slot;
  return slot_ == route.slot ? Bytes() : "ERR Script attempted to access keys that do not hash to the same slot";
}

bool Run::is_permitted(const Command& command) {
  // Keys can be found only in a request of the right length.
  if (!command.takes(words().size())) words().resize(static_cast<size_t>(std::abs(command.arity)));
  return !acl::find_denial(session(), command, words());
}

const char* Run::busy_error() const {
  return kind_ == Kind::kScript
             ? "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE."
             : "BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE.";
}

const char* Run::poll() {
  const int64_t threshold_ms = keyspace_.settings.busy_reply_threshold;
  const int64_t now_us = keyspace_.clock.steady_us();
  if (threshold_ms == 0 || session().replays || (now_us - start_us_) / 1000 < threshold_ms || now_us < next_turn_us_) {
    return nullptr;
  }
  if (next_turn_us_ == 0) {
    log::warning(
        fmt::format("Script {} has run for {} ms. Other clients get BUSY until it ends.", program_.name, threshold_ms));
  }
  const bool serving = engine_.serve_others(busy_error(), kAllowBusy);
  next_turn_us_ = keyspace_.clock.steady_us() + kTurnIntervalUs;
  if (!serving) return "ERR Script ended because the server is stopping";
  return killed_ ? "ERR Script killed by user with SCRIPT KILL..." : nullptr;
}

void Run::kill(Kind kind) {
  if (wrote_) {
    throw CommandError(
        "UNKILLABLE Sorry the script already executed write commands against the dataset. You can either wait the "
        "script "
        "termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.");
  }
  expect_kind(kind);
  killed_ = true;
}

void Run::expect_kind(Kind kind) const {
  if (kind != kind_) throw CommandError(busy_error());
}

}  // namespace sardine::script
