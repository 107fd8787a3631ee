#include "commands/common/scan.h"
#include "commands/connection/connection.h"
#include "commands/families.h"
#include "engine/allowance.h"
#include "engine/call.h"

namespace sardine {
namespace {

void del(Call& c) {
  size_t deleted = 0;
  c.db.for_each_key(c.args.rest(), Prefetch::Purpose::kWrite, [&](Bytes key) {
    auto value = c.db.edit<Any>(key);
    if (!value) return;
    value->discard();
    value.changed(event::kDel);
    ++deleted;
  });
  c.reply.count(deleted);
}

void exists(Call& c) {
  size_t found = 0;
  c.db.for_each_key(c.args.rest(), Prefetch::Purpose::kRead,
                    [&](Bytes key) { found += c.db.inspect(key).value ? 1 : 0; });
  c.reply.count(found);
}

void touch(Call& c) {
  size_t found = 0;
  c.db.for_each_key(c.args.rest(), Prefetch::Purpose::kRead, [&](Bytes key) { found += c.db.find<Any>(key) ? 1 : 0; });
  c.reply.count(found);
}

void type(Call& c) {
  const Any value = c.db.inspect(c.args.next()).value;
  c.reply.status(value ? type_name(value.type()) : "none");
}

void put(Call& c, Database& database, Edit<Any>& target, const Cell& cell, Bytes old_key, Deadline deadline,
         const Event& event) {
  target->replace(cell.view());
  target->leave_key(old_key);
  target.set_deadline(deadline);
  target.changed(event);
  // A string that waits to be compressed is looked for by its key.
  BackgroundCompressor& compressor = c.keyspace.housekeeper.compressor();
  if (compressor.pending() > 0 && target->type() == Type::kString) {
    if (const size_t bytes = target->memory_bytes(); BackgroundCompressor::suits(target.key(), bytes)) {
      compressor.add(database, target.key(), bytes);
    }
  }
}

enum class IfTaken : uint8_t { kReplace, kGiveUp };

struct TransferEvents {
  Event from;
  Event to;
};

// Returns whether the value moved. The target must be another key than the source.
bool transfer(Call& c, Edit<Any>& source, Database& database, Bytes key, IfTaken if_taken, TransferEvents events) {
  auto target = database.edit<Any>(key);
  if (target && if_taken == IfTaken::kGiveUp) return false;
  // A key that leaves a run needs an entry of its own.
  if (!target) c.draw_on_reserve(key.size());
  const Deadline deadline = source.deadline();
  const Cell cell = source->take();
  target.announce_new();
  source.changed(events.from, 0);
  put(c, database, target, cell, source.key(), deadline, events.to);
  return true;
}

// A replay that skips a module's writes lacks the keys that they made. A key that such a key replaces must still be
// deleted.
bool may_have_been_skipped(const Call& c) { return c.session.replays && !c.settings().load_skip.empty(); }

void replace_with_skipped_key(Call& c, Database& database, Bytes key) {
  auto replaced = database.edit<Any>(key);
  if (!replaced) return;
  replaced->discard();
  replaced.changed(event::kDel);
  c.has_own_effect = true;
  c.keyspace.effects.record(database.index(), {"DEL", key});
}

// Replies with OK for kReplace, and otherwise with whether the key was renamed.
void rename_key(Call& c, IfTaken if_taken) {
  const Bytes from = c.args.next();
  const Bytes to = c.args.next();
  auto source = c.db.edit<Any>(from);
  bool is_renamed = true;
  if (source) {
    is_renamed = from != to && transfer(c, source, c.db, to, if_taken, {event::kRenameFrom, event::kRenameTo});
  } else if (!may_have_been_skipped(c)) {
    return c.fail("ERR no such key");
  } else if (from != to) {
    replace_with_skipped_key(c, c.db, to);
  }
  if (if_taken == IfTaken::kReplace) {
    c.reply.ok();
  } else {
    c.reply.flag(is_renamed);
  }
}

void rename(Call& c) { rename_key(c, IfTaken::kReplace); }

void renamenx(Call& c) { rename_key(c, IfTaken::kGiveUp); }

Database& next_database(Call& c) {
  const int64_t index = c.args.next_integer_in(INT32_MIN, INT32_MAX);
  return c.keyspace.databases[checked_database_index(c, index)];
}

[[noreturn]] void throw_same_object() { throw CommandError("ERR source and destination objects are the same"); }

void move(Call& c) {
  if (c.settings().cluster_enabled) return c.fail("ERR MOVE is not allowed in cluster mode");
  const Bytes key = c.args.next();
  Database& destination = next_database(c);
  if (&destination == &c.db) throw_same_object();
  auto source = c.db.edit<Any>(key);
  c.reply.flag(source && transfer(c, source, destination, key, IfTaken::kGiveUp, {event::kMoveFrom, event::kMoveTo}));
}

void copy(Call& c) {
  const Bytes from = c.args.next();
  const Bytes to = c.args.next();
  Database* destination = &c.db;
  bool replace = false;
  while (!c.args.empty()) {
    if (c.args.take("db", 1)) {
      destination = &next_database(c);
    } else if (!c.args.take_flag("replace", replace)) {
      return c.fail(kSyntaxError);
    }
  }
  if (destination == &c.db && from == to) throw_same_object();

  const Database::Inspection source = c.db.inspect(from);
  if (!source.value && replace && may_have_been_skipped(c)) replace_with_skipped_key(c, *destination, to);
  auto target = destination->edit<Any>(to);
  const bool allowed = source.value && (replace || !target);
  if (allowed) {
    if (const Allowance allowance(c); !allowance.is_ample()) {
      allowance.expect(source.value.memory_bytes(Sizing::kExact));
    }
    target.announce_new();
    put(c, *destination, target, source.value.duplicate(), from, source.deadline, event::kCopyTo);
  }
  c.reply.flag(allowed);
}

void keys(Call& c) {
  const NamePattern pattern(c.args.next());
  const size_t mark = c.reply.mark();
  size_t written = 0;
  uint64_t cursor = 0;
  do {
    cursor = c.db.scan(cursor, SIZE_MAX, [&](Bytes key, const Any& /*value*/) {
      if (!pattern.matches(key)) return;
      c.reply.bulk(key);
      ++written;
    });
  } while (cursor != 0);
  c.reply.array_at(mark, written);
}

void scan(Call& c) {
  const uint64_t start = to_cursor(c.args.next());
  ScanOptions options;
  std::optional<Bytes> wanted_type;
  while (!c.args.empty()) {
    if (c.args.take("type", 1)) {
      wanted_type = c.args.next();
    } else if (!options.take(c.args)) {
      return c.fail(kSyntaxError);
    }
  }
  reply_scan(c.reply, start, options.count, [&](uint64_t cursor, ScanProgress& progress) {
    return c.db.scan(cursor, options.count - progress.examined, [&](Bytes key, const Any& value) {
      ++progress.examined;
      if (!options.pattern.matches(key)) return;
      if (wanted_type && !equals_ignoring_case(*wanted_type, type_name(value.type()))) return;
      c.reply.bulk(key);
      ++progress.written;
    });
  });
}

void randomkey(Call& c) {
  if (const auto key = c.db.random_key(c.keyspace.random)) {
    c.reply.bulk(*key);
  } else {
    c.reply.null();
  }
}

std::vector<Bytes> databases_of_move(Words request) { return {request[2]}; }

std::vector<Bytes> databases_of_copy(Words request) {
  std::vector<Bytes> databases;
  for (size_t at = 3; at + 1 < request.size(); ++at) {
    if (equals_ignoring_case(request[at], "db")) databases.push_back(request[at + 1]);
  }
  return databases;
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "del", .run = del, .arity = -2, .flags = kWrite | kUsuallyFast,
     .keys = {keys_from(1, kRemoves)}, .doc = {"key...", "Deletes keys."}},
    {.name = "unlink", .run = del, .arity = -2, .flags = kWrite | kFast,
     .keys = {keys_from(1, kRemoves)}, .doc = {"key...", "The same as DEL."}},
    {.name = "exists", .run = exists, .arity = -2, .flags = kReadOnly | kFast,
     .keys = {keys_from(1, kInspects)}, .doc = {"key...", "Counts how many of the keys exist."}},
    {.name = "touch", .run = touch, .arity = -2, .flags = kReadOnly | kFast | kAlwaysTouches,
     .keys = {keys_from(1, kInspects)}, .doc = {"key...", "Marks keys as just used, and counts those that exist."}},
    {.name = "type", .run = type, .arity = 2, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kInspects)}, .doc = {"key", "Names the type of a key's value."}},
    {.name = "rename", .run = rename, .arity = 3, .flags = kWrite | kUsesReserve,
     .keys = {key_at(1, kTakesFrom), key_at(2, kOverwrites)},
     .doc = {"key newkey", "Gives a key a new name, replacing any key of that name."}},
    {.name = "renamenx", .run = renamenx, .arity = 3, .flags = kWrite | kFast | kUsesReserve,
     .keys = {key_at(1, kTakesFrom), key_at(2, kKeyOW | kKeyInsert)},
     .doc = {"key newkey", "Gives a key a new name, unless that name is taken."}},
    {.name = "move", .run = move, .arity = 3, .flags = kWrite | kFast | kUsesReserve,
     .keys = {key_at(1, kReadsAndUpdates)},
     .doc = {"key db", "Moves a key to another database, unless its name is taken there."},
     .find_databases = databases_of_move},
    {.name = "copy", .run = copy, .arity = -3, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kReads), key_at(2, kOverwrites)},
     .doc = {"source destination [DB db] [REPLACE]", "Copies a key's value and deadline to another key."},
     .find_databases = databases_of_copy},
    {.name = "keys", .run = keys, .arity = 2, .flags = kReadOnly | kAclDangerous,
     .doc = {"pattern", "Lists every key that matches a pattern."}},
    {.name = "scan", .run = scan, .arity = -2, .flags = kReadOnly,
     .doc = {"cursor [MATCH pattern] [COUNT count] [TYPE type]", "Lists some keys, and the cursor for the next ones."}},
    {.name = "randomkey", .run = randomkey, .arity = 1, .flags = kReadOnly,
     .doc = {"", "Returns a key picked at random."}},
};
// clang-format on

}  // namespace

CommandFamily keyspace_commands() { return {"generic", kCommands}; }

}  // namespace sardine
