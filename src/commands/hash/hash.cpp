#include <cmath>

#include "commands/common/random_pick.h"
#include "commands/common/scan.h"
#include "commands/families.h"
#include "commands/hash/hash_reply.h"

namespace sardine {
namespace {

size_t set_fields(Call& c) {
  const Bytes key = c.args.next();
  const Words pairs = c.args.rest();
  if (pairs.size() % 2 != 0) throw_wrong_arity(c.command.name);
  auto hash = c.db.edit<Hash>(key);
  const size_t added = hash->set_all(pairs);
  hash.changed(event::kHset);
  return added;
}

void hset(Call& c) { c.reply.count(set_fields(c)); }

void hmset(Call& c) {
  set_fields(c);
  c.reply.ok();
}

void hsetnx(Call& c) {
  auto hash = c.db.edit<Hash>(c.args.next());
  const Bytes name = c.args.next();
  const bool absent = !hash->deadline(name);
  if (absent) {
    hash->set(name, c.args.next());
    hash.changed(event::kHset);
  }
  c.reply.flag(absent);
}

void hdel(Call& c) {
  auto hash = c.db.edit<Hash>(c.args.next());
  size_t erased = 0;
  for (const Bytes name : c.args.rest()) erased += hash->erase(name) ? 1 : 0;
  if (erased > 0) hash.changed(event::kHdel);
  c.reply.count(erased);
}

void hincrby(Call& c) {
  const Bytes key = c.args.next();
  const Bytes name = c.args.next();
  const int64_t increment = c.args.next_integer();
  auto hash = c.db.edit<Hash>(key);
  Scratch text;
  const std::optional<int64_t> current = parse_integer(hash->get(name, text).value_or("0"));
  if (!current) return c.fail("ERR hash value is not an integer");
  int64_t sum = 0;
  if (__builtin_add_overflow(*current, increment, &sum)) return c.fail("ERR increment or decrement would overflow");
  hash->set(name, NumberText(sum).view(), kKeepDeadline);
  hash.changed(event::kHincrby);
  c.reply.integer(sum);
}

void hincrbyfloat(Call& c) {
  const Bytes key = c.args.next();
  const Bytes name = c.args.next();
  const long double increment = to_long_double(c.args.next());
  if (std::isinf(increment)) return c.fail("ERR value is NaN or Infinity");
  auto hash = c.db.edit<Hash>(key);
  Scratch text;
  const long double sum =
      increment + to_long_double(hash->get(name, text).value_or("0"), "ERR hash value is not a float");
  if (!std::isfinite(sum)) return c.fail("ERR increment would produce NaN or Infinity");
  const std::string printed = print_long_double(sum);
  hash->set(name, printed, kKeepDeadline);
  hash.changed(event::kHincrbyfloat);
  c.effect({"HSET", key, name, printed});
  if (const Deadline deadline = *hash->deadline(name); deadline != kNoDeadline) {
    c.effect({"HPEXPIREAT", key, NumberText(deadline).view(), "FIELDS", "1", name});
  }
  c.reply.bulk(printed);
}

void hget(Call& c) {
  const auto hash = c.db.find<Hash>(c.args.next());
  reply_field(c.reply, hash, c.args.next());
}

void hmget(Call& c) {
  const auto hash = c.db.find<Hash>(c.args.next());
  c.reply.array(c.args.size());
  hash.for_each_name(c.args.rest(), [&](Bytes name) { reply_field(c.reply, hash, name); });
}

void hlen(Call& c) { c.reply.count(c.db.find<Hash>(c.args.next()).size()); }

void hexists(Call& c) {
  const auto hash = c.db.find<Hash>(c.args.next());
  c.reply.flag(hash.deadline(c.args.next()).has_value());
}

void hstrlen(Call& c) {
  const auto hash = c.db.find<Hash>(c.args.next());
  c.reply.count(hash.value_size(c.args.next()).value_or(0));
}

void hkeys(Call& c) {
  const auto hash = c.db.find<Hash>(c.args.next());
  c.reply.array(hash.size());
  hash.for_each([&](Bytes name, FieldValue, Deadline) { c.reply.bulk(name); });
}

void hvals(Call& c) {
  const auto hash = c.db.find<Hash>(c.args.next());
  c.reply.array(hash.size());
  hash.for_each([&](Bytes, FieldValue value, Deadline) { reply_text(c.reply, value); });
}

void hgetall(Call& c) {
  const auto hash = c.db.find<Hash>(c.args.next());
  c.reply.map(hash.size());
  hash.for_each([&](Bytes name, FieldValue value, Deadline) {
    c.reply.bulk(name);
    reply_text(c.reply, value);
  });
}

void hrandfield(Call& c) {
  const Bytes key = c.args.next();
  if (c.args.empty()) {
    if (const auto hash = c.db.find<Hash>(key)) {
      hash.visit_random(c.keyspace.random, [&](Bytes name, FieldValue, Deadline) { c.reply.bulk(name); });
    } else {
      c.reply.null();
    }
    return;
  }
  const PickOptions options(c.args, "withvalues");
  const auto hash = c.db.find<Hash>(key);
  const bool nested = options.with_values && c.reply.resp3();
  c.reply.array(options.picks(hash.size()) * (options.with_values && !nested ? 2 : 1));
  pick_random(c, hash, options, [&](Bytes name, FieldValue value, Deadline) {
    if (nested) c.reply.array(2);
    c.reply.bulk(name);
    if (options.with_values) reply_text(c.reply, value);
  });
}

void hscan(Call& c) {
  const Bytes key = c.args.next();
  const uint64_t start = to_cursor(c.args.next());
  const auto hash = c.db.find<Hash>(key);
  ScanOptions options;
  bool no_values = false;
  // As in Redis, the options of a missing key go unread.
  while (hash && !c.args.empty()) {
    if (!options.take(c.args) && !c.args.take_flag("novalues", no_values)) return c.fail(kSyntaxError);
  }
  reply_scan(c.reply, start, options.count, [&](uint64_t cursor, ScanProgress& progress) {
    return hash.scan(cursor, options.count - progress.examined, [&](Bytes name, FieldValue value, Deadline) {
      ++progress.examined;
      if (!options.pattern.matches(name)) return;
      c.reply.bulk(name);
      if (!no_values) reply_text(c.reply, value);
      progress.written += no_values ? 1 : 2;
    });
  });
}

constexpr CommandFlags kFastWrite = kWrite | kDenyOom | kFast;

// clang-format off
constexpr Command kCommands[] = {
    {.name = "hset", .run = hset, .arity = -4, .flags = kFastWrite | kReadsOnce, .keys = {key_at(1, kUpdates)},
     .member_at = 2, .doc = {"key (field value)...", "Sets fields of a hash, and returns how many are new."}},
    {.name = "hmset", .run = hmset, .arity = -4, .flags = kFastWrite | kReadsOnce, .keys = {key_at(1, kUpdates)},
     .doc = {"key (field value)...", "Sets fields of a hash."}},
    {.name = "hsetnx", .run = hsetnx, .arity = 4, .flags = kFastWrite, .keys = {key_at(1, kInserts)},
     .member_at = 2, .doc = {"key field value", "Sets a field that is not there yet."}},
    {.name = "hdel", .run = hdel, .arity = -3, .flags = kWrite | kFast, .keys = {key_at(1, kDeletesFrom)},
     .member_at = 2, .doc = {"key field...", "Removes fields from a hash."}},
    {.name = "hincrby", .run = hincrby, .arity = 4, .flags = kFastWrite, .keys = {key_at(1, kReadsAndUpdates)},
     .member_at = 2, .doc = {"key field increment", "Adds an integer to a field."}},
    {.name = "hincrbyfloat", .run = hincrbyfloat, .arity = 4, .flags = kFastWrite,
     .keys = {key_at(1, kReadsAndUpdates)},
     .member_at = 2, .doc = {"key field increment", "Adds a decimal number to a field."}},
    {.name = "hget", .run = hget, .arity = 3, .flags = kReadOnly | kFast, .keys = {key_at(1, kReads)},
     .member_at = 2, .doc = {"key field", "Returns a field's value."}},
    {.name = "hmget", .run = hmget, .arity = -3, .flags = kReadOnly | kFast, .keys = {key_at(1, kReads)},
     .doc = {"key field...", "Returns the values of several fields."}},
    {.name = "hlen", .run = hlen, .arity = 2, .flags = kReadOnly | kFast, .keys = {key_at(1, kInspects)},
     .doc = {"key", "Counts a hash's fields."}},
    {.name = "hexists", .run = hexists, .arity = 3, .flags = kReadOnly | kFast, .keys = {key_at(1, kInspects)},
     .member_at = 2, .doc = {"key field", "Tells whether a hash has a field."}},
    {.name = "hstrlen", .run = hstrlen, .arity = 3, .flags = kReadOnly | kFast, .keys = {key_at(1, kInspects)},
     .member_at = 2, .doc = {"key field", "Returns the length of a field's value."}},
    {.name = "hkeys", .run = hkeys, .arity = 2, .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key", "Returns the names of a hash's fields."}},
    {.name = "hvals", .run = hvals, .arity = 2, .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key", "Returns the values of a hash's fields."}},
    {.name = "hgetall", .run = hgetall, .arity = 2, .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key", "Returns a hash's fields with their values."}},
    {.name = "hrandfield", .run = hrandfield, .arity = -2, .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key [count [WITHVALUES]]", "Returns fields at random. A negative count allows repeats."}},
    {.name = "hscan", .run = hscan, .arity = -3, .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key cursor [MATCH pattern] [COUNT count] [NOVALUES]", "Returns some fields, and a cursor for more."}},
};
// clang-format on

}  // namespace

CommandFamily hash_commands() { return {"hash", kCommands}; }

}  // namespace sardine
