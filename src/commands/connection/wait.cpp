#include "commands/families.h"
#include "commands/services.h"
#include "engine/call.h"
#include "replication/replication.h"

namespace sardine {
namespace {

int64_t to_milliseconds(Bytes word) {
  const int64_t timeout_ms = to_integer(word, "ERR timeout is not an integer or out of range");
  if (timeout_ms < 0) throw CommandError("ERR timeout is negative");
  return timeout_ms;
}

void reply_when(Call& c, int64_t timeout_ms, std::function<bool()> condition,
                std::function<void(resp::Writer&)> write_reply) {
  if (!c.may_block || condition()) return write_reply(c.reply);
  c.block_request = BlockRequest{.timeout_ms = timeout_ms};
  c.session.timeout_reply = std::move(write_reply);
  c.services->replication->wake_when(c.session, std::move(condition));
}

// WAIT and WAITAOF wait for every write so far, and not only for this client's.
void wait(Call& c) {
  Replication& replication = *c.services->replication;
  if (replication.is_replica()) {
    return c.fail(
        "ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica "
        "is configured to be writable (which is not the default) writes to replicas are just local and are "
        "not propagated.");
  }
  const int64_t wanted = c.args.next_integer();
  const auto count = [&replication, offset = replication.write_offset()] {
    return replication.downstream().count_online(
        [&](const Replica& replica) { return replica.acknowledged >= offset; });
  };
  reply_when(
      c, to_milliseconds(c.args.next()), [=] { return std::cmp_greater_equal(count(), wanted); },
      [=](resp::Writer& out) { out.count(count()); });
}

void waitaof(Call& c) {
  Replication& replication = *c.services->replication;
  Persistence& persistence = *c.services->persistence;
  const bool wants_local = c.args.next_integer_in(0, 1) == 1;
  const size_t wanted = c.args.next_count();
  const int64_t timeout_ms = to_milliseconds(c.args.next());
  if (replication.is_replica()) {
    return c.fail(
        "ERR WAITAOF cannot be used with replica instances. Please also note that writes to replicas are "
        "just local and are not propagated.");
  }
  if (wants_local && !c.settings().appendonly) {
    return c.fail("ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.");
  }

  const auto is_local = [&persistence, offset = c.keyspace.effects.log.offset()] {
    return persistence.synced_log_offset() >= offset;
  };
  const auto count = [&replication, offset = replication.write_offset()] {
    return replication.downstream().count_online([&](const Replica& replica) { return replica.synced >= offset; });
  };
  const auto condition = [=, &persistence] {
    if (wants_local && !is_local()) {
      persistence.hurry_sync();
      return false;
    }
    return count() >= wanted;
  };
  reply_when(c, timeout_ms, condition, [=](resp::Writer& out) {
    out.array(2);
    out.flag(is_local());
    out.count(count());
  });
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "wait", .run = wait, .arity = 3, .flags = kAclConnection,
     .doc = {"replicas timeout-ms", "Waits until some replicas have the writes so far."}},
    {.name = "waitaof", .run = waitaof, .arity = 4, .flags = kAclConnection,
     .doc = {"local replicas timeout-ms",
             "Waits until the writes so far are synced to the log, here and on replicas."}},
};
// clang-format on

}  // namespace

CommandFamily wait_commands() { return {"generic", kCommands}; }

}  // namespace sardine
