#include "persist/persistence.h"

#include <fmt/core.h>

#include "commands/families.h"
#include "commands/services.h"
#include "engine/call.h"
#include "replication/replication.h"

namespace sardine {
namespace {

using enum Persistence::Purpose;

Persistence& persistence(Call& c) { return *c.services->persistence; }

void refuse_if_saving(Call& c) {
  if (persistence(c).running() == kDump) throw CommandError("ERR Background save already in progress");
}

void save(Call& c) {
  refuse_if_saving(c);
  if (!persistence(c).save()) return c.fail("ERR The dump could not be saved. The server's log has the reason.");
  c.reply.ok();
}

// A snapshot that began inside a transaction would hold half of it.
bool is_in_transaction(const Call& c) { return !c.may_block; }

void cancel_bgsave(Call& c) {
  if (persistence(c).running() == kDump) {
    persistence(c).cancel(kDump);
    return c.reply.status("Background saving cancelled");
  }
  if (!persistence(c).unschedule(kDump)) {
    throw CommandError("ERR Background saving is currently not in progress or scheduled");
  }
  c.reply.status("Scheduled background saving cancelled");
}

void bgsave(Call& c) {
  if (c.args.size() == 1 && c.args.take("cancel")) return cancel_bgsave(c);
  const bool may_wait = c.args.take("schedule");
  c.args.expect_end();
  refuse_if_saving(c);
  if (persistence(c).running() && !may_wait && !is_in_transaction(c)) {
    return c.fail(
        "ERR Another child process is active (AOF?): can't BGSAVE right now. Use BGSAVE SCHEDULE in order to schedule "
        "a "
        "BGSAVE whenever possible.");
  }
  if (persistence(c).running() || is_in_transaction(c)) {
    persistence(c).schedule(kDump);
    return c.reply.status("Background saving scheduled");
  }
  if (!persistence(c).begin(kDump)) {
    return c.fail("ERR The dump could not be begun. The server's log has the reason.");
  }
  c.reply.status("Background saving started");
}

void bgrewriteaof(Call& c) {
  if (persistence(c).running() == kLogBase) {
    return c.fail("ERR Background append only file rewriting already in progress");
  }
  if (persistence(c).running() || is_in_transaction(c)) {
    persistence(c).schedule(kLogBase);
    return c.reply.status("Background append only file rewriting scheduled");
  }
  if (!persistence(c).begin(kLogBase)) {
    return c.fail("ERR Can't execute an AOF background rewriting. Please check the server logs for more information.");
  }
  c.reply.status("Background append only file rewriting started");
}

void lastsave(Call& c) { c.reply.integer(persistence(c).last_save_seconds()); }

// clang-format off
constexpr Command kCommands[] = {
    {.name = "save", .run = save, .arity = 1, .flags = kAdmin | kNoScript | kNoMulti,
     .doc = {"", "Writes the dump, while all clients wait."}},
    {.name = "bgsave", .run = bgsave, .arity = -1, .flags = kAdmin | kNoScript,
     .doc = {"[SCHEDULE | CANCEL]", "Writes the dump in the background."}},
    {.name = "bgrewriteaof", .run = bgrewriteaof, .arity = 1, .flags = kAdmin | kNoScript,
     .doc = {"", "Replaces the log with a snapshot, in the background."}},
    {.name = "lastsave", .run = lastsave, .arity = 1, .flags = kLoading | kStale | kFast | kAclAdmin | kAclDangerous,
     .doc = {"", "Returns the Unix time at which the dump was last saved."}},
};
// clang-format on

}  // namespace

CommandFamily persistence_commands() { return {"server", kCommands}; }

}  // namespace sardine
