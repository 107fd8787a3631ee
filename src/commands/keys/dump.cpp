#include <fmt/core.h>

#include "base/log.h"
#include "commands/common/deadline.h"
#include "commands/common/payload.h"
#include "commands/families.h"
#include "commands/services.h"
#include "config/tls_options.h"
#include "engine/allowance.h"
#include "engine/redaction.h"
#include "net/socket.h"
#include "persist/persistence.h"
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
  const auto payload = rdb::open_payload(bytes);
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
  record_whole_value(c, key, payload->version > rdb::kCommonVersion ? Bytes() : bytes);
}

struct Migration {
  explicit Migration(Args& args) {
    target.host = args.next();
    target.port = static_cast<int>(std::clamp<int64_t>(parse_integer(args.next()).value_or(0), 0, UINT16_MAX));
    keys = args.next(1);
    database = args.next();
    const Bytes timeout = args.next();
    while (!args.empty()) {
      if (args.take("auth")) {
        credentials = args.next(1);
      } else if (args.take("auth2")) {
        credentials = args.next(2);
      } else if (args.take("keys")) {
        if (!keys[0].empty()) {
          throw CommandError("ERR When using MIGRATE KEYS option, the key argument must be set to the empty string");
        }
        keys = args.rest();
      } else if (!args.take_flag("copy", copy) && !args.take_flag("replace", replace)) {
        throw_syntax_error();
      }
    }
    const int64_t given_ms = to_integer(timeout);
    timeout_ms = given_ms <= 0 ? 1000 : static_cast<int>(std::min<int64_t>(given_ms, INT32_MAX));
    to_integer(database);
  }

  net::Endpoint target;
  Words keys;
  Bytes database;
  Words credentials;
  int timeout_ms;
  bool copy = false;
  bool replace = false;
};

// Sends commands to MIGRATE's target, whose replies are all single lines.
class Target {
 public:
  Target(const net::Endpoint& endpoint, const net::Socket::Options& options, BufferBudget& budget)
      : socket_(endpoint, options), space_(budget) {
    request_.buffer().live_in(space_);
  }

  void send(std::initializer_list<Bytes> head, Words tail = {}) {
    request_.array(head.size() + tail.size());
    for (const Bytes word : head) request_.bulk(word);
    for (const Bytes word : tail) request_.bulk(word);
    for_each_window(request_.buffer().view(), [&](Bytes window) { socket_.send(window); });
    request_.buffer().clear();
  }

  // Reads the next reply, and returns an error message unless it is OK.
  std::optional<std::string> next_error() {
    constexpr size_t kMaxLineBytes = size_t{64} * 1024;
    size_t end = replies_.view().find("\r\n", done_);
    while (end == Bytes::npos) {
      if (replies_.size() - done_ > kMaxLineBytes) throw net::Error("the reply is too long");
      socket_.receive_more(replies_);
      end = replies_.view().find("\r\n", done_);
    }
    const Bytes line = replies_.view().substr(done_, end - done_);
    done_ = end + 2;
    if (line == "+OK") return std::nullopt;
    return fmt::format("ERR Target instance replied with error: {}", line.substr(line.starts_with('-') ? 1 : 0));
  }

 private:
  net::Socket socket_;
  SpillingSpace space_;
  resp::Writer request_;
  Buffer replies_;
  size_t done_ = 0;
};

// Sends the keys, and returns the first error. A key is deleted only once the target has confirmed that it has it.
std::optional<std::string> transfer(Call& c, const Migration& migration, Words keys, Target& target) {
  if (!migration.credentials.empty()) target.send({"AUTH"}, migration.credentials);
  target.send({"SELECT", migration.database});
  // If AUTH or SELECT fails, no keys are sent, since they could land in another database.
  if (auto error = migration.credentials.empty() ? std::nullopt : target.next_error()) return error;
  if (auto error = target.next_error()) return error;

  const std::array<Bytes, 1> replace = {"REPLACE"};
  PayloadOutput out(c);
  for (const Bytes key : keys) {
    const Database::Inspection found = c.db.inspect(key);
    const int64_t ttl = found.deadline == kNoDeadline ? 0 : std::max<int64_t>(1, found.deadline - c.now_ms());
    target.send({"RESTORE", key, NumberText(ttl).view(), out.write(key, found.value.cell())},
                Words(replace).first(migration.replace ? 1 : 0));
  }
  std::optional<std::string> first_error;
  for (const Bytes key : keys) {
    if (auto error = target.next_error()) {
      if (!first_error) first_error = std::move(error);
    } else if (auto value = c.db.edit<Any>(key); value && !migration.copy) {
      value->discard();
      value.changed(event::kDel);
      c.effect({"DEL", key});
    }
  }
  return first_error;
}

void migrate(Call& c) {
  const Migration migration(c.args);
  std::vector<Bytes> keys(migration.keys.begin(), migration.keys.end());
  std::erase_if(keys, [&](Bytes key) { return !c.db.inspect(key).value; });
  if (keys.empty()) return c.reply.status("NOKEY");

  std::optional<Target> target;
  try {
    const Settings& settings = c.settings();
    std::optional<net::TlsContext> tls;
    if (settings.tls_cluster) {
      tls.emplace(net::TlsContext::Side::kClient, config::tls_options(settings, net::TlsContext::Side::kClient));
    }
    target.emplace(
        migration.target,
        net::Socket::Options{migration.timeout_ms, tls ? &*tls : nullptr, config::checks_host_name(settings)},
        c.keyspace.memory.buffer_budget());
    if (const auto error = transfer(c, migration, keys, *target)) throw CommandError(*error);
  } catch (const net::Error&) {
    throw CommandError(target ? "IOERR error or timeout reading to target instance"
                              : "IOERR error or timeout connecting to the client");
  }
  c.reply.ok();
}

KeyRange find_migrated_keys(Words request) {
  for (Args args(request.subspan(6)); request[3].empty() && !args.empty();) {
    if (args.take("keys")) return {request.size() - args.size(), request.size()};
    if (args.take("auth2", 2)) {
      args.next(2);
    } else {
      args.take("auth", 1);
      args.next();
    }
  }
  return {3, 4};
}

// Going backwards finds every keyword, even one that is then hidden as the operand of an earlier one.
void redact_migrate(std::span<Bytes> request) {
  for (size_t at = request.size() - 1; at > 0; --at) {
    if (equals_ignoring_case(request[at], "auth")) redact_words(request, at + 1, 1);
    if (equals_ignoring_case(request[at], "auth2")) redact_words(request, at + 1, 2);
  }
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "dump", .run = dump, .arity = 2, .flags = kReadOnly,
     .keys = {key_at(1, kReads)}, .doc = {"key", "Returns a value in the form that RESTORE takes."}},
    {.name = "restore", .run = restore, .arity = -4, .flags = kWrite | kDenyOom | kAclDangerous,
     .keys = {key_at(1, kOverwrites)},
     .doc = {"key ttl payload [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
             "Stores a value that DUMP gave."}},
    {.name = "migrate", .run = migrate, .arity = -6, .flags = kWrite | kAclDangerous,
     .keys = {KeySpec{.first = 3, .last = 3, .flags = kTakesFrom, .find = find_migrated_keys}},
     .doc = {"host port key db timeout-ms [COPY] [REPLACE] [AUTH password | AUTH2 user password] [KEYS key...]",
             "Moves keys to another server."},
     .redact = redact_migrate},
};

constexpr Command kClusterCommands[] = {
    {.name = "restore-asking", .run = restore, .arity = -4, .flags = kAclKeyspace | kWrite | kDenyOom | kAclDangerous,
     .keys = {key_at(1, kOverwrites)},
     .doc = {"key ttl payload [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
             "RESTORE, as a Cluster's MIGRATE sends it."}},
};
// clang-format on

}  // namespace

CommandFamily dump_commands() { return {"generic", kCommands}; }
CommandFamily cluster_dump_commands() { return {"server", kClusterCommands}; }

}  // namespace sardine
