#include <algorithm>
#include <cmath>

#include "commands/common/deadline.h"
#include "commands/common/string_range.h"
#include "commands/common/string_reply.h"
#include "commands/families.h"
#include "commands/string/increx.h"
#include "commands/string/lcs.h"
#include "commands/string/string_condition.h"

namespace sardine {
namespace {

// Replies with the key's string or null, and returns whether the key exists.
bool reply_current(Call& c, Bytes key) {
  const auto value = c.db.find<String>(key);
  reply_string(c.reply, value);
  return static_cast<bool>(value);
}

// Only a server has the housekeeping that compression in the background needs, and not while it loads its log.
void assign(Call& c, Edit<Any>& value, Bytes text) {
  BackgroundCompressor& compressor = c.keyspace.housekeeper.compressor();
  if (compressor.wants(value.key(), text) && c.services != nullptr && c.settings().compression &&
      !c.session.replays_log()) {
    value->assign_raw(text);
    compressor.add(c.db, value.key(), text.size());
  } else {
    value->assign(text);
  }
}

void overwrite(Call& c, Edit<Any>& value, Bytes text, Deadline deadline) {
  assign(c, value, text);
  value.set_deadline(deadline);
  value.changed(event::kSet);
}

void overwrite(Call& c, Bytes key, Bytes text) {
  auto value = c.db.edit<Any>(key);
  overwrite(c, value, text, kNoDeadline);
}

// Stores a string with a deadline. `events` is a parameter because commands publish the two in different orders.
void overwrite_until(Call& c, Edit<Any>& value, Bytes text, Deadline deadline,
                     std::array<Event, 2> events = {event::kSet, event::kExpire}) {
  assign(c, value, text);
  value.set_deadline(deadline);
  value.changed(events[0]);
  value.changed(events[1], 0);
  if (c.wants_effects()) c.effect({"SET", value.key(), text, "PXAT", NumberText(deadline).view()});
}

void get(Call& c) { reply_current(c, c.args.next()); }

uint16_t set_key_flags(Words request) {
  // A condition such as IFEQ also reveals something about the value.
  const auto reads = [](Bytes word) {
    return equals_ignoring_case(word, "get") || equals_ignoring_case(word.substr(0, 2), "if");
  };
  return std::ranges::any_of(request.subspan(3), reads) ? kReadsAndUpdates : kOverwrites;
}

struct SetOptions {
  explicit SetOptions(Args& args) {
    while (!args.empty()) {
      const bool known = expiry.take(args) || args.take_flag("nx", only_if_absent) ||
                         args.take_flag("xx", only_if_present) || args.take_flag("get", reply_with_old) ||
                         (!only_if_absent && !only_if_present && condition.take(args));
      if (!known || (only_if_absent && only_if_present)) args.reject_rest();
    }
  }

  DeadlineOption expiry{"keepttl"};
  StringCondition condition;
  bool only_if_absent = false;
  bool only_if_present = false;
  bool reply_with_old = false;
};

// Records the effect of a write that sets no time, in a form that any replica knows.
void name_plain_set(Call& c, Bytes key, Bytes text, const SetOptions& options) {
  static constexpr std::array<Bytes, 1> kKeepTtl = {"KEEPTTL"};
  c.effect({"SET", key, text}, Words(kKeepTtl).first(options.expiry.has_keyword() ? 1 : 0));
}

bool meets(Call& c, Edit<Any>& value, const StringCondition& condition) {
  if (!condition) return true;
  if (value && value->type() != Type::kString) throw_wrong_type();
  return condition.holds_for(String(c.keyspace.storage, value->cell(), value.key()));
}

void set(Call& c) {
  const Bytes key = c.args.next();
  const Bytes text = c.args.next();
  const SetOptions options(c.args);
  const Deadline deadline = options.expiry.deadline(c);
  if (options.reply_with_old) reply_current(c, key);

  auto value = c.db.edit<Any>(key);
  const bool allowed =
      (value ? !options.only_if_absent : !options.only_if_present) && meets(c, value, options.condition);
  if (allowed && options.expiry.has_time()) {
    overwrite_until(c, value, text, deadline);
  } else if (allowed) {
    overwrite(c, value, text, options.expiry.has_keyword() ? value.deadline() : kNoDeadline);
    if (options.condition) name_plain_set(c, key, text, options);
  }
  if (options.reply_with_old) return;
  if (allowed) {
    c.reply.ok();
  } else {
    c.reply.null();
  }
}

void setnx(Call& c) {
  auto value = c.db.edit<Any>(c.args.next());
  const bool absent = !value;
  if (absent) overwrite(c, value, c.args.next(), kNoDeadline);
  c.reply.flag(absent);
}

template <TimeForm kForm>
void setex(Call& c) {
  const Bytes key = c.args.next();
  const Deadline deadline = to_deadline(c, c.args.next(), kForm);
  auto value = c.db.edit<Any>(key);
  overwrite_until(c, value, c.args.next(), deadline);
  c.reply.ok();
}

void getset(Call& c) {
  const Bytes key = c.args.next();
  reply_current(c, key);
  overwrite(c, key, c.args.next());
}

void getdel(Call& c) {
  const Bytes key = c.args.next();
  if (!reply_current(c, key)) return;
  auto value = c.db.edit<String>(key);
  value->discard();
  value.changed(event::kDel);
}

void getex(Call& c) {
  const Bytes key = c.args.next();
  DeadlineOption expiry("persist");
  while (expiry.take(c.args)) {
  }
  c.args.expect_end();
  if (!reply_current(c, key)) return;

  const Deadline deadline = expiry.deadline(c);
  auto value = c.db.edit<Any>(key);
  if (expiry.has_time()) expire_at(c, value, deadline);
  if (expiry.has_keyword()) clear_deadline(value);
}

void mget(Call& c) {
  c.reply.array(c.args.size());
  c.db.for_each_key(c.args.rest(), Prefetch::Purpose::kRead, [&](Bytes key) {
    const auto value = c.db.find<Any>(key);
    const bool is_string = value && value.type() == Type::kString;
    reply_string(c.reply, String(c.keyspace.storage, is_string ? value.cell() : Bytes(), key));
  });
}

Words rest_as_pairs(Call& c) {
  if (c.args.size() % 2 != 0) throw_wrong_arity(c.command.name);
  return c.args.rest();
}

void overwrite_all(Call& c, Words pairs) {
  for_each_prefetched(c.db.table(), pairs, 2, Prefetch::Purpose::kWrite, &c.keyspace.locality,
                      [&](size_t i) { overwrite(c, pairs[i], pairs[i + 1]); });
}

void mset(Call& c) {
  overwrite_all(c, rest_as_pairs(c));
  c.reply.ok();
}

void msetnx(Call& c) {
  const Words pairs = rest_as_pairs(c);
  bool all_absent = true;
  for (size_t i = 0; i < pairs.size() && all_absent; i += 2) all_absent = !c.db.edit<Any>(pairs[i]);
  if (all_absent) overwrite_all(c, pairs);
  c.reply.flag(all_absent);
}

// MSETEX comes from Redis 8.4 and Valkey 9.1, which pass it on to replicas unchanged.
void msetex(Call& c) {
  const auto count = static_cast<size_t>(c.args.next_integer_in(1, INT32_MAX, "ERR invalid numkeys value"));
  if (2 * count > c.args.size()) return c.fail("ERR wrong number of key-value pairs");
  const Words pairs = c.args.next(2 * count);
  const SetOptions options(c.args);
  if (options.reply_with_old || options.condition) return c.fail(kSyntaxError);
  const Deadline deadline = options.expiry.deadline(c);
  for (size_t i = 0; i < pairs.size(); i += 2) {
    if (c.db.edit<Any>(pairs[i]) ? options.only_if_absent : options.only_if_present) return c.reply.flag(false);
  }
  for (size_t i = 0; i < pairs.size(); i += 2) {
    auto value = c.db.edit<Any>(pairs[i]);
    if (options.expiry.has_time()) {
      overwrite_until(c, value, pairs[i + 1], deadline, {event::kExpire, event::kSet});
    } else {
      overwrite(c, value, pairs[i + 1], options.expiry.has_keyword() ? value.deadline() : kNoDeadline);
      name_plain_set(c, pairs[i], pairs[i + 1], options);
    }
  }
  c.reply.flag(true);
}

KeyRange find_msetex_keys(Words request) {
  const int64_t count = std::clamp<int64_t>(parse_integer(request[1]).value_or(0), 0, std::ssize(request) / 2 - 1);
  return {2, 2 + 2 * static_cast<size_t>(count)};
}

constexpr const char* kStringTooLong = "ERR string exceeds maximum allowed size (proto-max-bulk-len)";

void append(Call& c) {
  auto value = c.db.edit<String>(c.args.next());
  const Bytes bytes = c.args.next();
  const auto is_too_long = [&](size_t before) { return std::cmp_greater(before + bytes.size(), c.max_string_bytes()); };
  if (is_too_long(value->size_bound()) && is_too_long(value->size())) return c.fail(kStringTooLong);
  size_t size = bytes.size();
  if (value) {
    size = value->append(bytes);
  } else {
    value->assign(bytes);
  }
  value.changed(event::kAppend);
  c.reply.count(size);
}

void setrange(Call& c) {
  const Bytes key = c.args.next();
  const int64_t offset = c.args.next_integer();
  if (offset < 0) return c.fail("ERR offset is out of range");
  const Bytes bytes = c.args.next();

  auto value = c.db.edit<String>(key);
  if (!bytes.empty()) {
    if (std::cmp_greater(offset + bytes.size(), c.max_string_bytes())) return c.fail(kStringTooLong);
    if (!value && offset == 0) {
      value->assign(bytes);
    } else {
      value->write(static_cast<size_t>(offset), bytes);
    }
    value.changed(event::kSetrange);
  }
  c.reply.count(value->size());
}

void string_length(Call& c) { c.reply.count(c.db.find<String>(c.args.next()).size()); }

void getrange(Call& c) {
  const Bytes key = c.args.next();
  const int64_t first = c.args.next_integer();
  const int64_t last = c.args.next_integer();
  const auto value = c.db.find<String>(key);
  // Measuring a short string would mean decoding it twice.
  if (Scratch text; !value.is_long() && first >= 0 && last >= first) {
    return c.reply.bulk(value.read(static_cast<size_t>(first), static_cast<size_t>(last - first) + 1, text));
  }
  const StringRange range = is_backwards_from_end(first, last) ? StringRange() : clamp_range(first, last, value.size());
  reply_substring(c.reply, value, range.offset, range.count);
}

void add(Call& c, Bytes key, int64_t increment) {
  auto value = c.db.edit<String>(key);
  const std::optional<int64_t> current = value ? value->as_integer() : 0;
  if (!current) return c.fail(kNotAnInteger);
  int64_t sum = 0;
  if (__builtin_add_overflow(*current, increment, &sum)) {
    return c.fail("ERR increment or decrement would overflow");
  }
  value->assign(sum);
  value.changed(event::kIncrby);
  c.reply.integer(sum);
}

void incr(Call& c) { add(c, c.args.next(), 1); }

void decr(Call& c) { add(c, c.args.next(), -1); }

void incrby(Call& c) {
  const Bytes key = c.args.next();
  add(c, key, c.args.next_integer());
}

void decrby(Call& c) {
  const Bytes key = c.args.next();
  const int64_t decrement = c.args.next_integer();
  if (decrement == INT64_MIN) return c.fail("ERR decrement would overflow");
  add(c, key, -decrement);
}

void incrbyfloat(Call& c) {
  const Bytes key = c.args.next();
  auto value = c.db.edit<String>(key);
  Scratch scratch;
  const long double current = value ? to_long_double(value->read(0, kTooLongForLongDouble, scratch)) : 0;
  const long double sum = current + to_long_double(c.args.next());
  if (!std::isfinite(sum)) return c.fail("ERR increment would produce NaN or Infinity");
  const std::string text = print_long_double(sum);
  value->assign(text);
  value.changed(event::kIncrbyfloat);
  // The effect holds the result, because another machine may round differently.
  c.effect({"SET", key, text, "KEEPTTL"});
  c.reply.bulk(text);
}

constexpr KeySpec delex_key() {
  KeySpec spec = key_at(1, kDeletesFrom | kKeyVariable);
  spec.flags_in = [](Words request) -> uint16_t { return request.size() > 2 ? kDeletesFrom : kRemoves; };
  return spec;
}

constexpr CommandFlags kFastRead = kReadOnly | kFast;
constexpr CommandFlags kFastGrowth = kWrite | kDenyOom | kFast;

// clang-format off
constexpr Command kCommands[] = {
    {.name = "get", .run = get, .arity = 2, .flags = kFastRead,
     .keys = {key_at(1, kReads)}, .doc = {"key", "Returns a string."}},
    {.name = "set", .run = set, .arity = -3, .flags = kWrite | kDenyOom | kReadsOnce | kUsuallyFast,
     .keys = {variable_key_at(1, set_key_flags)},
     .doc = {"key value [NX | XX | IFEQ value | IFNE value | IFDEQ digest | IFDNE digest] [GET] "
             "[EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | KEEPTTL]",
             "Stores a string in place of whatever the key held."}},
    {.name = "setnx", .run = setnx, .arity = 3, .flags = kFastGrowth | kReadsOnce,
     .keys = {key_at(1, kKeyOW | kKeyInsert)}, .doc = {"key value", "Stores a string unless the key exists."}},
    {.name = "setex", .run = setex<kSecondsFromNow>, .arity = 4, .flags = kWrite | kDenyOom | kReadsOnce,
     .keys = {key_at(1, kOverwrites)}, .doc = {"key seconds value", "Stores a string for some seconds."}},
    {.name = "psetex", .run = setex<kMillisecondsFromNow>, .arity = 4, .flags = kWrite | kDenyOom | kReadsOnce,
     .keys = {key_at(1, kOverwrites)}, .doc = {"key milliseconds value", "Stores a string for some milliseconds."}},
    {.name = "getset", .run = getset, .arity = 3, .flags = kFastGrowth | kReadsOnce,
     .keys = {key_at(1, kReadsAndUpdates)}, .doc = {"key value", "Stores a string, and returns the one it replaces."}},
    {.name = "getdel", .run = getdel, .arity = 2, .flags = kWrite | kFast,
     .keys = {key_at(1, kTakesFrom)}, .doc = {"key", "Returns a string, and deletes it."}},
    {.name = "delex", .run = delex, .arity = -2, .flags = kWrite | kFast, .keys = {delex_key()},
     .doc = {"key [IFEQ value | IFNE value | IFDEQ digest | IFDNE digest]", "Deletes a key if the condition holds."}},
    {.name = "delifeq", .run = delifeq, .arity = 3, .flags = kWrite | kFast,
     .keys = {key_at(1, kRemoves)}, .doc = {"key value", "Deletes a string if it is this one."}},
    {.name = "digest", .run = digest, .arity = 2, .flags = kFastRead,
     .keys = {key_at(1, kReads)}, .doc = {"key", "Returns a string's XXH3 hash."}},
    {.name = "getex", .run = getex, .arity = -2, .flags = kWrite | kFast | kUsesReserve,
     .keys = {key_at(1, kReadsAndUpdates)},
     .doc = {"key [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | PERSIST]",
             "Returns a string, and changes its deadline."}},
    {.name = "mget", .run = mget, .arity = -2, .flags = kFastRead,
     .keys = {keys_from(1, kReads)}, .doc = {"key...", "Returns several strings."}},
    {.name = "mset", .run = mset, .arity = -3, .flags = kWrite | kDenyOom | kReadsOnce,
     .keys = {keys_from(1, kOverwrites, -1, 2)}, .doc = {"(key value)...", "Stores several strings."}},
    {.name = "msetnx", .run = msetnx, .arity = -3, .flags = kWrite | kDenyOom,
     .keys = {keys_from(1, kKeyOW | kKeyInsert, -1, 2)},
     .doc = {"(key value)...", "Stores several strings, or none if any of the keys exists."}},
    {.name = "msetex", .run = msetex, .arity = -4, .flags = kWrite | kDenyOom,
     .keys = {KeySpec{.first = 1, .step = 2, .counted = true, .flags = kOverwrites, .find = find_msetex_keys}},
     .doc = {"numkeys (key value)... [NX | XX] [EX seconds | PX ms | EXAT seconds | PXAT ms | KEEPTTL]",
             "Stores several strings with one deadline."}},
    {.name = "append", .run = append, .arity = 3, .flags = kFastGrowth | kReadsOnce,
     .keys = {key_at(1, kInserts)}, .doc = {"key value", "Adds bytes to the end of a string."}},
    {.name = "strlen", .run = string_length, .arity = 2, .flags = kFastRead,
     .keys = {key_at(1, kInspects)}, .doc = {"key", "Counts a string's bytes."}},
    {.name = "getrange", .run = getrange, .arity = 4, .flags = kReadOnly,
     .keys = {key_at(1, kReads)}, .doc = {"key start end", "Returns part of a string."}},
    {.name = "substr", .run = getrange, .arity = 4, .flags = kReadOnly,
     .keys = {key_at(1, kReads)}, .doc = {"key start end", "An old name for GETRANGE."}},
    {.name = "setrange", .run = setrange, .arity = 4, .flags = kWrite | kDenyOom | kReadsOnce,
     .keys = {key_at(1, kUpdates)},
     .doc = {"key offset value", "Overwrites part of a string, padding it with zero bytes if it is too short."}},
    {.name = "incr", .run = incr, .arity = 2, .flags = kFastGrowth,
     .keys = {key_at(1, kReadsAndUpdates)}, .doc = {"key", "Adds one to an integer."}},
    {.name = "decr", .run = decr, .arity = 2, .flags = kFastGrowth,
     .keys = {key_at(1, kReadsAndUpdates)}, .doc = {"key", "Takes one from an integer."}},
    {.name = "incrby", .run = incrby, .arity = 3, .flags = kFastGrowth,
     .keys = {key_at(1, kReadsAndUpdates)}, .doc = {"key increment", "Adds to an integer."}},
    {.name = "decrby", .run = decrby, .arity = 3, .flags = kFastGrowth,
     .keys = {key_at(1, kReadsAndUpdates)}, .doc = {"key decrement", "Takes from an integer."}},
    {.name = "incrbyfloat", .run = incrbyfloat, .arity = 3, .flags = kFastGrowth,
     .keys = {key_at(1, kReadsAndUpdates)}, .doc = {"key increment", "Adds to a number that may have a fraction."}},
    {.name = "increx", .run = increx, .arity = -2, .flags = kFastGrowth, .keys = {key_at(1, kReadsAndUpdates)},
     .doc = {"key [BYFLOAT increment | BYINT increment] [SATURATE] [LBOUND lowest] [UBOUND highest] "
             "[EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | PERSIST] [ENX]",
             "Adds to a number within bounds, and may change its deadline."}},
    {.name = "lcs", .run = lcs, .arity = -3, .flags = kReadOnly,
     .keys = {keys_from(1, kReads, 2)},
     .doc = {"key1 key2 [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]",
             "Finds the longest subsequence that two strings share."}},
};
// clang-format on

}  // namespace

CommandFamily string_commands() { return {"string", kCommands}; }

}  // namespace sardine
