#include "commands/families.h"
#include "engine/acl/guard.h"
#include "engine/call.h"
#include "engine/clients.h"

namespace sardine {
namespace {

void multi(Call& c) {
  if (c.session.transaction) return c.fail("ERR MULTI calls can not be nested");
  c.session.transaction = std::make_unique<Transaction>(c.keyspace.memory.buffer_budget());
  c.reply.ok();
}

void discard(Call& c) {
  if (!c.session.transaction) return c.fail("ERR DISCARD without MULTI");
  c.session.transaction.reset();
  c.clients.unwatch(c.session);
  c.reply.ok();
}

void refuse_queued(Call& c, const acl::Denial& denial) {
  using enum acl::Denial::Reason;
  c.clients.log_denial(c.session, denial, c.session.user->name(), /*in_transaction=*/true);
  std::string error =
      "NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. This command is "
      "no longer allowed for the following reason: no permission to ";
  if (denial.reason == kCommand) error += "execute the command or subcommand";
  if (denial.reason == kDatabase) error += "access the database";
  if (denial.reason == kKey) error += "touch the specified keys";
  if (denial.reason == kChannel) error += "access one of the channels used as arguments";
  c.engine.reply_error(c.session, error);
}

void exec(Call& c) {
  if (!c.session.transaction) return c.fail("ERR EXEC without MULTI");
  const std::unique_ptr<Transaction> transaction = std::move(c.session.transaction);

  // A watched key that has expired counts as changed, but the expiry is noticed only when the key is looked up.
  for (const auto& [database, key] : c.session.watched) c.keyspace.databases[database].remove_if_expired(key);
  const bool aborted = c.session.watched_key_changed;
  c.clients.unwatch(c.session);
  if (transaction->refused_a_command) return c.fail("EXECABORT Transaction discarded because of previous errors.");
  if (aborted) {
    c.reply.null_array();
    return;
  }

  c.reply.array(transaction->size());
  transaction->for_each([&](const Command& command, Words words) {
    if (const auto denial = acl::find_denial(c.session, command, words)) {
      refuse_queued(c, *denial);
    } else {
      c.engine.execute(c.session, command, words);
    }
  });
}

void watch(Call& c) {
  if (c.session.transaction) return c.fail("ERR WATCH inside MULTI is not allowed");
  for (const Bytes key : c.args.rest()) {
    c.db.remove_if_expired(key);
    if (c.db.watches().add(key, c.session.watched_key_changed)) {
      c.session.watched.push_back({c.db.index(), std::string(key)});
    }
  }
  c.reply.ok();
}

void unwatch(Call& c) {
  c.clients.unwatch(c.session);
  c.reply.ok();
}

constexpr CommandFlags kAnyTime = kNoScript | kLoading | kStale | kFast | kAllowBusy;

// clang-format off
constexpr Command kCommands[] = {
    {.name = "multi", .run = multi, .arity = 1, .flags = kAnyTime | kNotQueued,
     .doc = {"", "Starts queueing commands, to run together."}},
    {.name = "exec", .run = exec, .arity = 1,
     .flags = kNoScript | kLoading | kStale | kSkipSlowlog | kNotQueued | kReadsOnce | kRunsTransaction,
     .doc = {"", "Runs the queued commands, unless a watched key has changed."}},
    {.name = "discard", .run = discard, .arity = 1, .flags = kAnyTime | kNotQueued,
     .doc = {"", "Drops the queued commands."}},
    {.name = "watch", .run = watch, .arity = -2, .flags = kAnyTime | kNotQueued | kUsesDatabase,
     .keys = {keys_from(1, kInspects)}, .doc = {"key...", "Makes the next EXEC fail if any of the keys changes."}},
    {.name = "unwatch", .run = unwatch, .arity = 1, .flags = kAnyTime,
     .doc = {"", "Stops watching all keys."}},
};
// clang-format on

}  // namespace

CommandFamily transaction_commands() { return {"transactions", kCommands}; }

}  // namespace sardine
