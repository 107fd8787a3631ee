// This part of the engine decides whether a request may run. Every request passes these checks, whoever sends it.
#include <fmt/core.h>

#include "engine/acl/guard.h"
#include "engine/call.h"
#include "engine/clients.h"
#include "engine/command_keys.h"
#include "engine/engine.h"
#include "engine/stats/profiler.h"

namespace sardine {
namespace {

constexpr size_t kMaxQuotedBytes = 128;

// Returns as much of a client's word as Redis quotes in an error.
Bytes excerpt(Bytes word, size_t limit = kMaxQuotedBytes) { return word.substr(0, std::min(limit, word.find('\0'))); }

// Returns the most memory that a request of `bytes` takes while it runs, unless its handler has an Allowance.
size_t memory_for(const Command& command, Words words, size_t bytes, size_t buffer_share) {
  constexpr size_t kBytesPerWord = sizeof(Bytes);
  constexpr size_t kCopiesOfAKey = 3;
  size_t needed = bytes + kBytesPerWord * words.size();
  if (needed < Buffer::kWindowBytes) return needed;
  // A request that has spilled becomes resident as it is read, beside its stored copy.
  if (bytes > buffer_share && !command.has(kReadsOnce)) needed += bytes;
  for_each_key(command, words, [&](Bytes key, uint16_t /*flags*/) {
    if (key.size() > Buffer::kWindowBytes) needed += kCopiesOfAKey * key.size();
  });
  return needed;
}

}  // namespace

bool Engine::must_wait(Session& session, const Command& command, Words words) {
  if (clients_.pause.holds(session, &command)) return true;
  const CommandFlags flags = session.flags_of(command);
  // A primary's next write may be to a slot that it has just had this replica drop.
  if (session.kind == ClientKind::kPrimary && (flags & kWrite) != 0 && keyspace_.is_dropping_slots()) return true;
  if ((flags & (kWrite | kMayWrite | kRunsLong)) == 0 || is_serving_others()) return false;
  if (session.transaction && !command.has(kNotQueued)) return false;
  if ((flags & (kWrite | kMayWrite)) != 0 && write_gate_ != nullptr && command.takes(words.size()) &&
      !clients_.needs_auth(session) && write_gate_->holds_writes()) {
    return true;
  }
  if (session.replays && (flags & (kDenyOom | kUsesReserve)) != 0) {
    // A log is loaded whole in any case, since it may be the only copy.
    const MemoryLimit::Pace pace = keyspace_.memory.pace_replay_of(replay_bytes(session, command, words));
    if (pace == MemoryLimit::Pace::kWait || (pace == MemoryLimit::Pace::kFull && !session.replays_log())) return true;
  }
  return (flags & kRunsLong) != 0 && !host_.request_long_turn();
}

Bytes Engine::admit(const Session& session, const Command* command, Words words) {
  if (command == nullptr) return keep_refusal(unknown_command_message(words));
  const Bytes refusal = find_refusal(session, *command, words);
  if (!refusal.empty()) count_rejection(*command);
  return refusal;
}

Bytes Engine::keep_refusal(std::string message) {
  refusal_text_ = std::move(message);
  return refusal_text_;
}

// The checks are in Redis's order, since that decides which error a client gets.
Bytes Engine::find_refusal(const Session& session, const Command& command, Words words) {
  if (!command.takes(words.size())) return keep_refusal(wrong_arity_message(command.name));
  if (session.replays) return {};
  if (clients_.needs_auth(session.client()) && !command.has(kNoAuth)) {
    return "NOAUTH Authentication required.";
  }
  if (session.transaction && command.has(kNoMulti)) return "ERR Command not allowed inside a transaction";
  if (const auto denial = acl::find_denial(session, command, words)) {
    return keep_refusal(clients_.deny(session, *denial));
  }
  // A script's commands are routed by the script, which has its own errors for them.
  if (router_ != nullptr && session.caller == nullptr) {
    const Route route = router_->route(session, command, words);
    was_misrouted_ = route.verdict != Route::Verdict::kHere;
    if (was_misrouted_) return route.error;
  } else if (session.follows_redirects && !refusals_.redirect.empty() &&
             (session.flags_of(command) & (session.reads_from_replica ? kWrite : kWrite | kReadOnly)) != 0) {
    return refusals_.redirect;
  }
  if (const CommandFlags flags = session.flags_of(command);
      (flags & (kWrite | kDenyOom | kRunsLong)) != 0 && !is_serving_others()) {
    if (const Bytes refusal = admit_write(session, command, flags, words); !refusal.empty()) return refusal;
  }
  if (session.kind != ClientKind::kNormal || session.monitors) {
    if (const Bytes refusal = admit_in_mode(session, command); !refusal.empty()) return refusal;
  }
  return !refusals_.all_data.empty() || is_serving_others() ? admit_while_restricted(session, command) : Bytes();
}

// A transaction is admitted as a whole before it starts, since nothing may stop it halfway. A script is too, by its own
// rules.
Bytes Engine::admit_write(const Session& session, const Command& command, CommandFlags flags, Words words) {
  if (session.caller != nullptr) return {};
  const bool is_exec = flags != command.flags;
  size_t bytes = is_exec ? session.transaction->queued_bytes() : 0;
  for (const Bytes word : words) bytes += word.size();
  if ((flags & (kDenyOom | kRunsLong)) != 0) {
    // A command that is only being queued goes to a buffer, so it needs no room yet.
    const bool is_queued = session.transaction && !is_exec;
    had_room_ = keyspace_.memory.admits(
        is_queued ? 0 : memory_for(command, words, bytes, keyspace_.memory.buffer_budget().share));
  }
  if ((flags & kDenyOom) != 0 && !had_room_) return kOutOfMemory;
  // Outside a transaction, a kUsesReserve command checks the reserve itself, once it knows that it will add something.
  if (is_exec && (flags & kUsesReserve) != 0 && !keyspace_.memory.admits(0) && !keyspace_.memory.has_reserve(0)) {
    return kOutOfMemory;
  }
  return (flags & kWrite) != 0 ? write_refusal(bytes) : Bytes();
}

// Returns the memory that a replayed command may need. It cannot be tried and then refused, so one that stores a result
// is assumed to need as much as it reads.
size_t Engine::replay_bytes(const Session& session, const Command& command, Words words) {
  size_t bytes = session.transaction ? session.transaction->queued_bytes() : 0;
  for (const Bytes word : words) bytes += word.size();
  bytes = memory_for(command, words, bytes, keyspace_.memory.buffer_budget().share);
  const auto overwrites = [](const KeySpec& spec) { return (spec.flags & kKeyOW) != 0; };
  if (command.keys[1].flags == 0 || std::ranges::none_of(command.keys, overwrites) || !command.has(kDenyOom)) {
    return bytes;
  }
  for_each_key(command, words, [&](Bytes key, uint16_t flags) {
    if ((flags & kKeyRO) == 0) return;
    if (const Any value = keyspace_.databases[session.database].peek(key)) bytes += value.memory_bytes();
  });
  keyspace_.storage.fields_hidden_before_ms = 0;
  return bytes;
}

// Evicting what the command reads would change its result, so its own keys are spared.
bool Engine::make_room_for(Call& call, size_t bytes) {
  std::vector<Bytes> keys;
  for_each_key(call.command, call.request, [&](Bytes key, uint16_t /*flags*/) { keys.push_back(key); });
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  size_t key_bytes = 0;
  for (const Bytes key : keys) {
    if (const Any value = call.db.peek(key)) key_bytes += value.memory_bytes();
  }

  return keyspace_.memory.make_room(bytes, keys, key_bytes);
}

Bytes Engine::write_refusal(size_t bytes) {
  if (!refusals_.writes.empty()) return refusals_.writes;
  return write_gate_ != nullptr ? write_gate_->refusal(bytes) : Bytes();
}

Bytes Engine::admit_in_mode(const Session& session, const Command& command) {
  // In RESP2, a reply could not be told from a message.
  if (session.kind == ClientKind::kSubscriber && !session.reply.resp3() && !command.has(kAllowSubscribed)) {
    return keep_refusal(
        fmt::format("ERR Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed "
                    "in this context",
                    command.name));
  }
  const bool is_fed = session.monitors || session.kind == ClientKind::kReplica;
  if (is_fed && (session.flags_of(command) & (kReadOnly | kWrite | kMayWrite)) != 0) {
    return "ERR Replica can't interact with the keyspace";
  }
  return {};
}

Bytes Engine::admit_while_restricted(const Session& session, const Command& command) const {
  const auto lacks = [&](CommandFlags flag) {
    const bool is_exec = session.transaction && command.has(kRunsTransaction);
    return !command.has(flag) || (is_exec && (session.transaction->flags_of_all & flag) == 0);
  };
  if (!refusals_.all_data.empty() && lacks(kStale)) return refusals_.all_data;
  if (is_serving_others() && lacks(interruption_.allowed)) return interruption_.refusal;
  return {};
}

std::string Engine::unknown_command_message(Words words) const {
  if (commands_.find(words[0]) != nullptr) {
    return fmt::format("ERR unknown subcommand '{}'. Try {} HELP.", excerpt(words[1]), uppercase(words[0]));
  }
  std::string quoted;
  for (size_t i = 1; i < words.size() && quoted.size() < kMaxQuotedBytes; ++i) {
    quoted += fmt::format("'{}' ", excerpt(words[i], kMaxQuotedBytes - quoted.size()));
  }
  return fmt::format("ERR unknown command '{}', with args beginning with: {}", excerpt(words[0]), quoted);
}

}  // namespace sardine
