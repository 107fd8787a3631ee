#include <fmt/core.h>

#include "base/log.h"
#include "commands/common/deadline.h"
#include "commands/common/payload.h"
#include "commands/families.h"
#include "engine/allowance.h"
#include "persist/value_builder.h"

namespace sardine {
namespace {

void dump(Call& c) {
  const Bytes key = c.args.next();
  const Any value = c.db.find<Any>(key);
  PayloadOutput out(c);
  if (value) {
    c.reply.bulk(out.write(key, value.cell()));
  } else {
    c.reply.null();
  }
}

Cell read_payload(Call& c, Bytes key, const rdb::Payload& payload) {
  // A few bytes of payload may expand to many. A payload that has spilled to disk also takes memory while it is read.
  Allowance allowance(c);
  if (payload.body.size() > c.keyspace.memory.buffer_budget().share) allowance.charge_fixed(payload.body.size());
  rdb::Input input(payload.body);
  const auto check_memory = [&](Bytes /*cell*/) { allowance.check(input.offset(), payload.body.size()); };
  ValueBuilder builder(c.keyspace.storage, check_memory);
  builder.start(key);
  input.spill_within(c.keyspace.memory.buffer_budget());
  input.limit_strings(static_cast<size_t>(c.max_string_bytes()));
  try {
    rdb::ValueReader(input, payload.version).read(static_cast<rdb::ValueType>(input.byte()), builder);
    if (const Cell value = input.at_end() ? builder.take() : Cell(); !value.empty()) return value;
  } catch (const rdb::Error& error) {
    log::verbose(fmt::format("RESTORE is refused: {}", error.what()));
  }
  throw CommandError("ERR Bad data format");
}

struct RestoreOptions {
  static constexpr int64_t kMaxFrequency = 255;

  explicit RestoreOptions(Args& args) {
    while (!args.empty()) {
      if (!frequency && args.take("idletime", 1)) {
        idle_seconds = args.next_integer();
        if (idle_seconds < 0) throw CommandError("ERR Invalid IDLETIME value, must be >= 0");
      } else if (!idle_seconds && args.take("freq", 1)) {
        frequency = args.next_integer();
        if (frequency < 0 || frequency > kMaxFrequency) {
          throw CommandError("ERR Invalid FREQ value, must be >= 0 and <= 255");
        }
      } else if (!args.take_flag("replace", replace) && !args.take_flag("absttl", absolute)) {
        throw_syntax_error();
      }
    }
  }

  bool replace = false;
  bool absolute = false;
  std::optional<int64_t> idle_seconds;
  std::optional<int64_t> frequency;
};

void restore(Call& c) {
  const Bytes key = c.args.next();
  const Bytes time = c.args.next();
  const Bytes bytes = c.args.next();
  const RestoreOptions options(c.args);
  auto target = c.db.edit<Any>(key);
  if (target && !options.replace) return c.fail("BUSYKEY Target key name already exists.");
  const int64_t ttl = to_integer(time);
  if (ttl < 0) return c.fail("ERR Invalid TTL value, must be >= 0");
  const Deadline deadline = ttl == 0 ? kNoDeadline : to_unix_ms(c, time, {1, !options.absolute});
  // Redis 8 leaves out the checksums in an atomic slot migration.
  const auto payload = rdb::open_payload(bytes, /*may_lack_checksum=*/c.session.replays);
  if (!payload) return c.fail("ERR DUMP payload version or checksum are wrong");

  const bool existed = static_cast<bool>(target);
  target->replace(read_payload(c, key, *payload).view());
  c.reply.ok();
  if (deadline != kNoDeadline && c.is_due(deadline)) {
    target->discard();
    if (!existed) return;
    target.changed(event::kDel);
    c.effect({"DEL", key});
    return;
  }
  target.set_deadline(deadline);
  target.announce_new();
  target.changed(event::kRestore);
  if (options.idle_seconds) c.db.set_idle_seconds(key, *options.idle_seconds);
  if (options.frequency) c.db.set_frequency(key, static_cast<unsigned>(*options.frequency));
  const bool suits_any_server =
      payload->version <= rdb::kCommonVersion && load<uint64_t>(bytes.end() - sizeof(uint64_t)) != 0;
  record_whole_value(c, key, suits_any_server ? bytes : Bytes());
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "dump", .run = dump, .arity = 2, .flags = kReadOnly,
     .keys = {key_at(1, kReads)}, .doc = {"key", "Returns a value in the form that RESTORE takes."}},
    {.name = "restore", .run = restore, .arity = -4, .flags = kWrite | kDenyOom | kAclDangerous,
     .keys = {key_at(1, kOverwrites)},
     .doc = {"key ttl payload [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
             "Stores a value that DUMP gave."}},
};

constexpr Command kClusterCommands[] = {
    {.name = "restore-asking", .run = restore, .arity = -4,
     .flags = kAclKeyspace | kWrite | kDenyOom | kAsking | kAclDangerous,
     .keys = {key_at(1, kOverwrites)},
     .doc = {"key ttl payload [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
             "RESTORE, as a Cluster's MIGRATE sends it."}},
};
// clang-format on

}  // namespace

CommandFamily dump_commands() { return {"generic", kCommands}; }
CommandFamily cluster_dump_commands() { return {"server", kClusterCommands}; }

}  // namespace sardine
