#include <absl/cleanup/cleanup.h>

#include "commands/common/payload.h"
#include "commands/families.h"
#include "commands/keys/migration_target.h"
#include "commands/services.h"
#include "engine/redaction.h"
#include "persist/persistence.h"
#include "persist/value_writer.h"

namespace sardine {
namespace {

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

// Sends keys to one target. A key is deleted only once the target has confirmed that it has it.
class Transfer {
 public:
  Transfer(Call& c, const Migration& migration, MigrationTarget& target)
      : c_(c), migration_(migration), target_(target) {}

  // Returns the target's first error, if it gave any.
  std::optional<std::string> run(Words keys) {
    // If AUTH or SELECT fails, no keys are sent, since they could land in another database.
    if (!migration_.credentials.empty()) {
      target_.send({"AUTH"}, migration_.credentials);
      if (auto error = target_.next_error()) return error;
    }
    if (target_.selected_database != migration_.database) {
      target_.send({"SELECT", migration_.database});
      if (auto error = target_.next_error()) return error;
      target_.selected_database = migration_.database;
    }
    // Redis and Valkey each refuse the other's form of field deadlines, and do not say which of the two they are.
    const int version = target_.field_deadline_version.value_or(c_.services->persistence->field_deadline_version());
    const std::vector<Bytes> unread = restore(keys, version, /*has_other_version=*/true);
    if (!unread.empty()) {
      target_.field_deadline_version =
          version == rdb::kValkeyVersion ? rdb::kFieldDeadlineVersion : rdb::kValkeyVersion;
      restore(unread, *target_.field_deadline_version, /*has_other_version=*/false);
    }
    return first_error_;
  }

 private:
  // Returns the keys that are worth sending again with their field deadlines in the other version.
  std::vector<Bytes> restore(Words keys, int field_deadline_version, bool has_other_version) {
    const Bytes command = c_.settings().cluster_enabled ? "RESTORE-ASKING" : "RESTORE";
    const std::array<Bytes, 1> replace = {"REPLACE"};
    PayloadOutput out(c_);
    std::vector<bool> has_deadlines;
    for (const Bytes key : keys) {
      const Database::Inspection found = c_.db.inspect(key);
      const Bytes cell = found.value.cell();
      const int64_t ttl = found.deadline == kNoDeadline ? 0 : std::max<int64_t>(1, found.deadline - c_.now_ms());
      has_deadlines.push_back(ValueWriter::has_field_deadlines(c_.keyspace.storage, cell));
      const Bytes payload = has_deadlines.back() ? out.write(key, cell, field_deadline_version) : out.write(key, cell);
      target_.send({command, key, NumberText(ttl).view(), payload}, Words(replace).first(migration_.replace ? 1 : 0));
    }
    std::vector<Bytes> unread;
    for (size_t i = 0; i < keys.size(); ++i) {
      std::optional<std::string> error = target_.next_error();
      if (!error) {
        if (!migration_.copy) remove(keys[i]);
      } else if (has_other_version && has_deadlines[i] && error->starts_with("ERR DUMP payload version")) {
        unread.push_back(keys[i]);
      } else if (!first_error_) {
        first_error_ = std::move(error);
      }
    }
    return unread;
  }

  void remove(Bytes key) {
    auto value = c_.db.edit<Any>(key);
    if (!value) return;
    value->discard();
    value.changed(event::kDel);
    c_.effect({"DEL", key});
  }

  Call& c_;
  const Migration& migration_;
  MigrationTarget& target_;
  std::optional<std::string> first_error_;
};

// Returns the target's first error. As in Redis, a kept connection that the target has just closed is opened anew.
std::optional<std::string> transfer(Call& c, const Migration& migration, Words keys) {
  MigrationTargets& targets = *c.services->migration_targets;
  const int64_t timeout_at_us = c.keyspace.clock.steady_us() + int64_t{migration.timeout_ms} * 1000;
  for (;;) {
    MigrationTarget* target = nullptr;
    try {
      target = &targets.open(migration.target, migration.credentials, migration.timeout_ms);
    } catch (const net::Error&) {
      throw CommandError("IOERR error or timeout connecting to the client");
    }
    // Replies that were not waited for would be taken for the next command's.
    absl::Cleanup close = [&] { targets.close_latest(); };
    try {
      std::optional<std::string> error = Transfer(c, migration, *target).run(keys);
      std::move(close).Cancel();
      return error;
    } catch (const net::Error&) {
      if (target->may_be_stale() && c.keyspace.clock.steady_us() < timeout_at_us) continue;
      throw CommandError("IOERR error or timeout reading to target instance");
    }
  }
}

void migrate(Call& c) {
  const Migration migration(c.args);
  std::vector<Bytes> keys(migration.keys.begin(), migration.keys.end());
  std::erase_if(keys, [&](Bytes key) { return !c.db.inspect(key).value; });
  if (keys.empty()) return c.reply.status("NOKEY");

  const std::optional<std::string> error = transfer(c, migration, keys);
  if (error) throw CommandError("ERR Target instance replied with error: " + *error);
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
    {.name = "migrate", .run = migrate, .arity = -6, .flags = kWrite | kAclDangerous | kMovesKeys,
     .keys = {KeySpec{.first = 3, .last = 3, .flags = kTakesFrom, .find = find_migrated_keys}},
     .doc = {"host port key db timeout-ms [COPY] [REPLACE] [AUTH password | AUTH2 user password] [KEYS key...]",
             "Moves keys to another server."},
     .redact = redact_migrate},
};
// clang-format on

}  // namespace

CommandFamily migrate_commands() { return {"generic", kCommands}; }

}  // namespace sardine
