#include <fmt/core.h>

#include "commands/common/deadline.h"
#include "commands/families.h"

namespace sardine {
namespace {

constexpr int64_t kReplyForNoDeadline = -1;
constexpr int64_t kReplyForNoKey = -2;

DeadlineCondition parse_condition(Args& args) {
  DeadlineCondition condition;
  while (!args.empty()) {
    if (!condition.take(args)) throw CommandError(fmt::format("ERR Unsupported option {}", args.peek()));
  }
  condition.check();
  return condition;
}

template <TimeForm kForm>
void expire(Call& c) {
  const Bytes key = c.args.next();
  const Bytes time = c.args.next();
  const DeadlineCondition condition = parse_condition(c.args);
  const int64_t wanted_ms = to_unix_ms(c, time, kForm);

  auto value = c.db.edit<Any>(key);
  const bool allowed = value && condition.allows(value.deadline(), wanted_ms);
  if (allowed) expire_at(c, value, wanted_ms);
  c.reply.flag(allowed);
}

template <TimeForm kForm>
void report_deadline(Call& c) {
  const Database::Inspection found = c.db.inspect(c.args.next());
  if (!found.value) {
    c.reply.integer(kReplyForNoKey);
  } else {
    c.reply.integer(found.deadline == kNoDeadline ? kReplyForNoDeadline : from_deadline(c, found.deadline, kForm));
  }
}

void persist(Call& c) {
  auto value = c.db.edit<Any>(c.args.next());
  c.reply.flag(clear_deadline(value));
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "expire", .run = expire<kSecondsFromNow>, .arity = -3, .flags = kWrite | kFast | kUsesReserve,
     .keys = {key_at(1, kUpdates)},
     .doc = {"key seconds [NX | XX | GT | LT]", "Makes a key expire after some seconds."}},
    {.name = "pexpire", .run = expire<kMillisecondsFromNow>, .arity = -3, .flags = kWrite | kFast | kUsesReserve,
     .keys = {key_at(1, kUpdates)},
     .doc = {"key milliseconds [NX | XX | GT | LT]", "Makes a key expire after some milliseconds."}},
    {.name = "expireat", .run = expire<kUnixSeconds>, .arity = -3, .flags = kWrite | kFast | kUsesReserve,
     .keys = {key_at(1, kUpdates)},
     .doc = {"key unix-seconds [NX | XX | GT | LT]", "Makes a key expire at a given second."}},
    {.name = "pexpireat", .run = expire<kUnixMilliseconds>, .arity = -3, .flags = kWrite | kFast | kUsesReserve,
     .keys = {key_at(1, kUpdates)},
     .doc = {"key unix-milliseconds [NX | XX | GT | LT]", "Makes a key expire at a given millisecond."}},
    {.name = "ttl", .run = report_deadline<kSecondsFromNow>, .arity = 2, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)}, .doc = {"key", "Returns the seconds that a key has left."}},
    {.name = "pttl", .run = report_deadline<kMillisecondsFromNow>, .arity = 2, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)}, .doc = {"key", "Returns the milliseconds that a key has left."}},
    {.name = "expiretime", .run = report_deadline<kUnixSeconds>, .arity = 2, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)}, .doc = {"key", "Returns a key's deadline in Unix seconds."}},
    {.name = "pexpiretime", .run = report_deadline<kUnixMilliseconds>, .arity = 2, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)}, .doc = {"key", "Returns a key's deadline in Unix milliseconds."}},
    {.name = "persist", .run = persist, .arity = 2, .flags = kWrite | kFast,
     .keys = {key_at(1, kUpdates)}, .doc = {"key", "Removes a key's deadline."}},
};
// clang-format on

}  // namespace

CommandFamily expiry_commands() { return {"generic", kCommands}; }

}  // namespace sardine
