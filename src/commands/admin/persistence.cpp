#include "persist/persistence.h"

#include <fmt/core.h>

#include "commands/admin/data_digest.h"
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

void debug_reload(Call& c) {
  const bool saves = !c.args.take("nosave");
  if (!c.args.empty()) throw CommandError("ERR DEBUG RELOAD only supports the NOSAVE option.");
  if (is_in_transaction(c) || c.engine.is_serving_others()) throw CommandError("ERR DEBUG RELOAD cannot run now");
  if (saves && !persistence(c).save()) throw CommandError("ERR Error trying to save the DB");
  const std::string path = Paths(c.settings()).dump;
  try {
    persistence(c).reload(path, Persistence::Source::kOwnDump);
    if (!saves) c.services->replication->start_new_history();
  } catch (const std::runtime_error& error) {
    throw CommandError(fmt::format("ERR Error trying to load the RDB dump: {}", error.what()));
  }
}

void debug(Call& c) {
  const std::string& who = c.settings().enable_debug_command;
  if (who != "yes" && (who != "local" || c.session.link == nullptr || !c.session.link->report().from_this_machine)) {
    return c.fail(
        "ERR DEBUG command not allowed. If the enable-debug-command option is set to \"local\", you can run it from a "
        "local connection, otherwise you need to set this option in the configuration file, and then restart the "
        "server.");
  }
  if (c.args.size() == 1 && c.args.take("digest")) return reply_data_digest(c);
  if (c.args.take("digest-value")) return reply_value_digests(c);
  if (c.args.take("reload")) {
    debug_reload(c);
  } else if (c.args.size() == 2 && c.args.take("sleep")) {
    std::this_thread::sleep_for(std::chrono::duration<double>(std::clamp(c.args.next_double(), 0.0, 1e6)));
  } else {
    return c.fail(
        fmt::format("ERR unknown subcommand or wrong number of arguments for '{}'. Sardine has DEBUG "
                    "DIGEST, DIGEST-VALUE, RELOAD and SLEEP.",
                    c.args.next().substr(0, 128)));
  }
  c.reply.ok();
}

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
    {.name = "debug", .run = debug, .arity = -2, .flags = kAdmin | kNoScript | kLoading | kStale | kRunsLong,
     .doc = {"DIGEST | DIGEST-VALUE [key...] | RELOAD [NOSAVE] | SLEEP seconds",
             "Hashes the data, saves and loads the dump again, or stalls the server."}},
};
// clang-format on

}  // namespace

CommandFamily persistence_commands() { return {"server", kCommands}; }

}  // namespace sardine
