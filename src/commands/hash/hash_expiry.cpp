// These commands give a hash's fields deadlines of their own. They are newer than Redis 7.2, and follow Redis 8.
#include <fmt/core.h>

#include "commands/common/deadline.h"
#include "commands/families.h"
#include "commands/hash/hash_reply.h"

namespace sardine {
namespace {

// These commands reply with one of these codes for each field.
enum FieldReply : int8_t { kNoSuchField = -2, kHasNoDeadline = -1, kRefused = 0, kChanged = 1, kDeleted = 2 };

[[noreturn]] void throw_unknown(Bytes word) { throw CommandError(fmt::format("ERR unknown argument: {}", word)); }

Deadline to_field_deadline(const Call& c, Bytes word, TimeForm form) {
  if (to_integer(word) < 0) throw CommandError("ERR invalid expire time, must be >= 0");
  const int64_t deadline = to_unix_ms(c, word, form);
  // Valkey has no such limit, so a later deadline in its replication stream or log is clamped, as one in its dumps is.
  if (deadline > kMaxFieldDeadline && !c.session.replays) throw_invalid_time(c);
  return std::min(deadline, kMaxFieldDeadline);
}

// Consumes `FIELDS count field...`, which must end the arguments, and returns the fields.
Words take_only_fields(Args& args) {
  if (!args.take("fields")) throw CommandError("ERR Mandatory argument FIELDS is missing or not at the right position");
  const int64_t count = args.next_integer_in(1, INT64_MAX, "ERR Number of fields must be a positive integer");
  if (std::cmp_not_equal(count, args.size())) {
    throw CommandError("ERR The `numfields` parameter must match the number of arguments");
  }
  return args.rest();
}

// Parses `FIELDS count field...`, which may stand anywhere among the options.
class FieldList {
 public:
  struct Errors {
    const char* bad_count = "ERR invalid number of fields";
    const char* too_short = "ERR wrong number of arguments";
  };

  FieldList(size_t words_per_field, Errors errors) : words_per_field_(words_per_field), errors_(errors) {}

  bool take(Args& args) {
    if (!args.take("fields")) return false;
    if (!words_.empty()) throw CommandError("ERR FIELDS keyword specified multiple times");
    if (args.size() < 2) throw CommandError(errors_.too_short);
    const auto count = static_cast<size_t>(args.next_integer_in(1, INT32_MAX, errors_.bad_count));
    if (count * words_per_field_ > args.size()) throw CommandError("ERR wrong number of arguments");
    words_ = args.next(count * words_per_field_);
    return true;
  }

  Words words() const {
    if (words_.empty()) throw CommandError("ERR missing FIELDS argument");
    return words_;
  }

 private:
  size_t words_per_field_;
  Errors errors_;
  Words words_;
};

// Parses one of EX, PX, EXAT, PXAT and the command's own keyword.
struct ExpiryChoice {
  bool take(Call& c) {
    const bool is_keyword = c.args.take(keyword);
    const auto form = is_keyword ? std::nullopt : take_time_form(c.args, 0);
    if (!is_keyword && !form) return false;
    // A Valkey primary passes on repeated options, and the last one counts.
    if ((has_keyword || deadline != kNoDeadline) && !c.session.replays) {
      throw CommandError(fmt::format("ERR Only one of EX, PX, EXAT, PXAT or {} arguments can be specified", keyword));
    }
    if (form && c.args.empty()) throw CommandError("ERR missing expire time");
    has_keyword = is_keyword;
    if (form) deadline = to_field_deadline(c, c.args.next(), *form);
    return true;
  }

  Bytes keyword;
  bool has_keyword = false;
  Deadline deadline = kNoDeadline;
};

// Changes the deadlines of existing fields, and records the effect.
class DeadlineChange {
 public:
  // kNoDeadline makes the fields permanent.
  DeadlineChange(Call& c, Edit<Hash>& hash, Deadline deadline)
      : c_(c), hash_(hash), deadline_(deadline), deletes_(deadline != kNoDeadline && c.is_due(deadline)) {}

  // Must be called before any change, with the fields that may get a deadline.
  void draw_on_reserve(Words names) const {
    const auto may_grow = [&](Bytes name) { return !hash_->has_room_for(name, deadline_); };
    if (deletes_ || deadline_ == kNoDeadline || c_.keyspace.memory.has_room(names.size() * kDeadlineBytes)) return;
    const auto gaining = static_cast<size_t>(std::ranges::count_if(names, may_grow));
    if (gaining > 0) c_.draw_on_reserve(gaining * kDeadlineBytes);
  }

  FieldReply apply(Bytes name) {
    names_.push_back(name);
    if (deletes_) {
      hash_->erase(name);
      return kDeleted;
    }
    hash_->set_deadline(name, deadline_);
    return kChanged;
  }

  void finish() {
    if (names_.empty()) return;
    const NumberText count(std::ssize(names_));
    if (deletes_) {
      hash_.changed(event::kHdel);
      c_.effect({"HDEL", hash_.key()}, names_);
    } else if (deadline_ == kNoDeadline) {
      hash_.changed(event::kHpersist);
      c_.effect({"HPERSIST", hash_.key(), "FIELDS", count.view()}, names_);
    } else {
      hash_.changed(event::kHexpire);
      c_.effect({"HPEXPIREAT", hash_.key(), NumberText(deadline_).view(), "FIELDS", count.view()}, names_);
    }
  }

 private:
  Call& c_;
  Edit<Hash>& hash_;
  Deadline deadline_;
  bool deletes_;
  std::vector<Bytes> names_;
};

template <const TimeForm& Form>
void hexpire(Call& c) {
  auto hash = c.db.edit<Hash>(c.args.next());
  const Deadline deadline = to_field_deadline(c, c.args.next(), Form);
  FieldList fields(1, {"ERR Parameter `numFields` should be greater than 0",
                       "ERR FIELDS requires at least numfields and one field argument"});
  DeadlineCondition condition;
  while (!c.args.empty()) {
    if (!fields.take(c.args) && !condition.take(c.args)) throw_unknown(c.args.peek());
  }
  c.reply.array(fields.words().size());
  // Valkey takes XX with GT or LT, and passes them on.
  if (condition.count() > 1 && !c.session.replays) throw CommandError("ERR Multiple condition flags specified");

  DeadlineChange change(c, hash, deadline);
  change.draw_on_reserve(fields.words());
  for (const Bytes name : fields.words()) {
    const auto current = hash->deadline(name);
    const bool allowed = current && condition.allows(*current, deadline);
    if (allowed) {
      c.reply.integer(change.apply(name));
    } else {
      c.reply.integer(current ? kRefused : kNoSuchField);
    }
  }
  change.finish();
}

void hpersist(Call& c) {
  auto hash = c.db.edit<Hash>(c.args.next());
  const Words names = take_only_fields(c.args);
  c.reply.array(names.size());
  DeadlineChange change(c, hash, kNoDeadline);
  for (const Bytes name : names) {
    const auto current = hash->deadline(name);
    const bool has_one = current && *current != kNoDeadline;
    if (has_one) {
      c.reply.integer(change.apply(name));
    } else {
      c.reply.integer(current ? kHasNoDeadline : kNoSuchField);
    }
  }
  change.finish();
}

// Unlike TTL, HTTL and its variants round up.
template <const TimeForm& Form>
void httl(Call& c) {
  const auto hash = c.db.find<Hash>(c.args.next());
  const Words names = take_only_fields(c.args);
  c.reply.array(names.size());
  for (const Bytes name : names) {
    const auto deadline = hash.deadline(name);
    if (!deadline || *deadline == kNoDeadline) {
      c.reply.integer(deadline ? kHasNoDeadline : kNoSuchField);
    } else {
      c.reply.integer((*deadline - (Form.from_now ? c.now_ms() : 0) + Form.unit_ms - 1) / Form.unit_ms);
    }
  }
}

void hgetdel(Call& c) {
  auto hash = c.db.edit<Hash>(c.args.next());
  const Words names = take_only_fields(c.args);
  c.reply.array(names.size());
  bool changed = false;
  for (const Bytes name : names) changed = (reply_field(c.reply, *hash, name) && hash->erase(name)) || changed;
  if (!changed) return;
  hash.changed(event::kHdel);
  c.effect({"HDEL", hash.key()}, names);
}

void hgetex(Call& c) {
  auto hash = c.db.edit<Hash>(c.args.next());
  FieldList fields(1, {});
  ExpiryChoice expiry{"PERSIST"};
  while (!c.args.empty()) {
    if (!fields.take(c.args) && !expiry.take(c)) throw_unknown(c.args.peek());
  }
  c.reply.array(fields.words().size());
  DeadlineChange change(c, hash, expiry.deadline);
  change.draw_on_reserve(fields.words());
  for (const Bytes name : fields.words()) {
    if (!reply_field(c.reply, *hash, name)) continue;
    if (expiry.deadline != kNoDeadline || (expiry.has_keyword && hash->deadline(name) != kNoDeadline)) {
      change.apply(name);
    }
  }
  change.finish();
}

void hsetex(Call& c) {
  const Bytes key = c.args.next();
  FieldList fields(2, {});
  ExpiryChoice expiry{"KEEPTTL"};
  std::optional<bool> must_exist;
  bool only_new_key = false;
  bool only_existing_key = false;
  while (!c.args.empty()) {
    if (fields.take(c.args) || expiry.take(c)) continue;
    if (c.args.take_flag("nx", only_new_key) || c.args.take_flag("xx", only_existing_key)) continue;
    const bool only_existing = c.args.take("fxx");
    if (!only_existing && !c.args.take("fnx")) throw_unknown(c.args.peek());
    if (must_exist) return c.fail("ERR Only one of FXX or FNX arguments can be specified");
    must_exist = only_existing;
  }
  if (only_new_key && only_existing_key) return c.fail(kSyntaxError);
  const Words pairs = fields.words();

  auto hash = c.db.edit<Hash>(key);
  if (hash ? only_new_key : only_existing_key) return c.reply.flag(false);
  for (size_t i = 0; must_exist && i < pairs.size(); i += 2) {
    if (hash->deadline(pairs[i]).has_value() != *must_exist) {
      c.reply.flag(false);
      return;
    }
  }
  const bool deletes = expiry.deadline != kNoDeadline && c.is_due(expiry.deadline);
  for (size_t i = 0; i < pairs.size(); i += 2) {
    hash->set(pairs[i], pairs[i + 1], expiry.has_keyword || deletes ? kKeepDeadline : expiry.deadline);
  }
  hash.changed(event::kHset);
  if (deletes) {
    for (size_t i = 0; i < pairs.size(); i += 2) {
      hash->erase(pairs[i]);
      c.effect({"HDEL", key, pairs[i]});
    }
    hash.changed(event::kHdel, 0);
  } else if (expiry.deadline != kNoDeadline) {
    hash.changed(event::kHexpire, 0);
    const NumberText count(std::ssize(pairs) / 2);
    c.effect({"HSETEX", key, "PXAT", NumberText(expiry.deadline).view(), "FIELDS", count.view()}, pairs);
  } else if (!deletes && (!expiry.has_keyword || hash->earliest_deadline() == kNoDeadline)) {
    c.effect({"HSET", key}, pairs);
  } else {
    c.effect({"HSETEX", key, "KEEPTTL", "FIELDS", NumberText(std::ssize(pairs) / 2).view()}, pairs);
  }
  c.reply.flag(true);
}

constexpr Command setter(Bytes name, void (*run)(Call&), CommandDoc doc) {
  return {.name = name,
          .run = run,
          .arity = -6,
          .flags = kWrite | kUsesReserve | kFast,
          .keys = {key_at(1, kUpdates)},
          .member_at = 5,
          .doc = doc};
}

constexpr Command getter(Bytes name, void (*run)(Call&), Bytes summary) {
  return {.name = name,
          .run = run,
          .arity = -5,
          .flags = kReadOnly | kFast,
          .keys = {key_at(1, kReads)},
          .member_at = 4,
          .doc = {"key FIELDS count field...", summary}};
}

// clang-format off
constexpr Command kCommands[] = {
    setter("hexpire", hexpire<kSecondsFromNow>,
           {"key seconds [NX | XX | GT | LT] FIELDS count field...", "Makes fields expire after some seconds."}),
    setter("hpexpire", hexpire<kMillisecondsFromNow>,
           {"key ms [NX | XX | GT | LT] FIELDS count field...", "Makes fields expire after some milliseconds."}),
    setter("hexpireat", hexpire<kUnixSeconds>,
           {"key seconds [NX | XX | GT | LT] FIELDS count field...", "Makes fields expire at a Unix time."}),
    setter("hpexpireat", hexpire<kUnixMilliseconds>,
           {"key ms [NX | XX | GT | LT] FIELDS count field...", "Makes fields expire at a Unix time in milliseconds."}),
    getter("httl", httl<kSecondsFromNow>, "Returns the seconds that fields have left."),
    getter("hpttl", httl<kMillisecondsFromNow>, "Returns the milliseconds that fields have left."),
    getter("hexpiretime", httl<kUnixSeconds>, "Returns the Unix times at which fields expire."),
    getter("hpexpiretime", httl<kUnixMilliseconds>, "Returns the Unix times, in milliseconds, at which fields expire."),
    {.name = "hpersist", .run = hpersist, .arity = -5, .flags = kWrite | kFast, .keys = {key_at(1, kUpdates)},
     .member_at = 4, .doc = {"key FIELDS count field...", "Removes the deadlines of fields."}},
    {.name = "hgetdel", .run = hgetdel, .arity = -5, .flags = kWrite | kFast, .keys = {key_at(1, kTakesFrom)},
     .doc = {"key FIELDS count field...", "Returns the values of fields, and removes them."}},
    {.name = "hgetex", .run = hgetex, .arity = -5, .flags = kWrite | kFast | kUsesReserve,
     .keys = {key_at(1, kReadsAndUpdates)},
     .doc = {"key [EX seconds | PX ms | EXAT seconds | PXAT ms | PERSIST] FIELDS count field...",
             "Returns the values of fields, and changes their deadlines."}},
    {.name = "hsetex", .run = hsetex, .arity = -6, .flags = kWrite | kDenyOom | kFast, .keys = {key_at(1, kUpdates)},
     .doc = {"key [NX | XX] [FNX | FXX] [EX seconds | PX ms | EXAT seconds | PXAT ms | KEEPTTL] "
             "FIELDS count (field value)...",
             "Sets fields together with their deadlines."}},
};
// clang-format on

}  // namespace

CommandFamily hash_expiry_commands() { return {"hash", kCommands}; }

}  // namespace sardine
