#include "base/log.h"
#include "commands/connection/connection.h"
#include "commands/families.h"
#include "commands/services.h"
#include "persist/persistence.h"

namespace sardine {
namespace {

void dbsize(Call& c) { c.reply.count(c.db.size()); }

// The keys vanish at once either way. SYNC also waits for their memory.
template <bool every_database>
void flush(Call& c) {
  const bool sync = c.args.take("sync");
  if (!sync) c.args.take("async");
  c.args.expect_end();
  if (every_database) {
    for (Database& database : c.keyspace.databases) database.flush();
    if (!c.session.replays) c.services->persistence->note_flush_of_all();
  } else {
    c.db.flush();
  }
  const auto is_empty = [](Database& database) { return database.table().size() == 0; };
  if (std::ranges::all_of(c.keyspace.databases, is_empty)) c.keyspace.uses.recent.clear();
  c.effect({c.command.name});
  if (sync) c.keyspace.storage.disposal.finish();
  c.reply.ok();
}

void swapdb(Call& c) {
  if (c.settings().cluster_enabled) return c.fail("ERR SWAPDB is not allowed in cluster mode");
  const int64_t first = c.args.next_integer_in(INT32_MIN, INT32_MAX, "ERR invalid first DB index");
  const int64_t second = c.args.next_integer_in(INT32_MIN, INT32_MAX, "ERR invalid second DB index");
  auto& databases = c.keyspace.databases;
  databases[checked_database_index(c, first)].swap_contents(databases[checked_database_index(c, second)]);
  c.reply.ok();
}

void time(Call& c) {
  const int64_t now_us = c.keyspace.now.unix_us();
  c.reply.array(2);
  c.reply.bulk(NumberText(now_us / kSecondUs).view());
  c.reply.bulk(NumberText(now_us % kSecondUs).view());
}

void shutdown(Call& c) {
  bool save = false;
  bool nosave = false;
  bool now = false;
  bool force = false;
  bool abort = false;
  while (c.args.take_flag("save", save) || c.args.take_flag("nosave", nosave) || c.args.take_flag("now", now) ||
         c.args.take_flag("force", force) || c.args.take_flag("abort", abort)) {
  }
  c.args.expect_end();
  if ((save && nosave) || (abort && (save || nosave || now || force))) return c.fail(kSyntaxError);
  if (abort) return c.fail("ERR No shutdown in progress.");
  if (c.engine.is_serving_others() && !nosave && !c.services->persistence->is_loading()) {
    return c.fail("BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.");
  }
  log::notice("Received SHUTDOWN");
  if (!c.services->persistence->prepare_to_stop({.save = save, .nosave = nosave, .force = force})) {
    return c.fail("ERR Errors trying to SHUTDOWN. Check logs.");
  }
  c.services->host.shut_down();
}

constexpr CommandFlags kWholesale = kWrite | kAclKeyspace | kAclDangerous;

// clang-format off
constexpr Command kCommands[] = {
    {.name = "dbsize", .run = dbsize, .arity = 1, .flags = kReadOnly | kFast | kAclKeyspace,
     .doc = {"", "Counts the keys in this database."}},
    {.name = "flushdb", .run = flush<false>, .arity = -1, .flags = kWholesale,
     .doc = {"[ASYNC | SYNC]", "Removes every key from this database."}},
    {.name = "flushall", .run = flush<true>, .arity = -1, .flags = kWholesale | kUsesAllDatabases,
     .doc = {"[ASYNC | SYNC]", "Removes every key from every database."}},
    {.name = "swapdb", .run = swapdb, .arity = 3, .flags = kWholesale | kFast | kNamesOnlyDatabases,
     .doc = {"index1 index2", "Exchanges the contents of two databases."},
     .find_databases = all_arguments},
    {.name = "time", .run = time, .arity = 1, .flags = kLoading | kStale | kFast,
     .doc = {"", "Returns the Unix time, as seconds and microseconds."}},
    {.name = "shutdown", .run = shutdown, .arity = -1,
     .flags = kAdmin | kNoScript | kLoading | kStale | kNoMulti | kAllowBusy,
     .doc = {"[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", "Stops the server."}},
};
// clang-format on

}  // namespace

CommandFamily server_commands() { return {"server", kCommands}; }

}  // namespace sardine
