// These commands add, remove and list a stream's entries. XREAD, groups, pending entries and XINFO have their own
// files.
#include <algorithm>

#include "commands/families.h"
#include "commands/stream/stream_idempotence.h"
#include "commands/stream/stream_references.h"
#include "commands/stream/stream_words.h"

namespace sardine {
namespace {

// Redis keeps an entry in one listpack, so it could not load a larger one.
constexpr size_t kMaxEntryBytes = size_t{1} << 30;

// Returns the default LIMIT of an approximate trim, which is the entries of a hundred full nodes.
int64_t usual_trim_limit(const Settings& settings) {
  const int64_t node_entries = std::min<int64_t>(settings.stream_node_max_entries, INT32_MAX);
  return 100 * (node_entries > 0 ? node_entries : kDefaultPacking.stream_node_max_entries);
}

// Parses "(MAXLEN | MINID) [= | ~] threshold [LIMIT count] [KEEPREF | DELREF | ACKED]".
class TrimOptions {
 public:
  // Consumes one of these options if it is next, and returns whether it did.
  bool take(Args& args) {
    if (take_references(args, references_)) return true;
    if (args.take("limit", 1)) {
      limit_ = args.next_integer();
      if (*limit_ < 0) throw CommandError("ERR The LIMIT argument must be >= 0.");
      return true;
    }
    const bool by_size = args.take("maxlen", 1);
    if (!by_size && !args.take("minid", 1)) return false;
    if (trim_) throw CommandError("ERR syntax error, MAXLEN and MINID options at the same time are not compatible");
    trim_.emplace().whole_nodes = args.take("~", 1);
    if (!trim_->whole_nodes) args.take("=", 1);
    if (by_size) {
      const int64_t size = args.next_integer();
      if (size < 0) throw CommandError("ERR The MAXLEN argument must be >= 0.");
      trim_->max_size = static_cast<uint64_t>(size);
    } else {
      trim_->min_id = to_stream_id(args.next());
    }
    return true;
  }

  std::optional<StreamTrim> finish(Call& c, bool is_required) {
    if (!trim_ && limit_.value_or(0) > 0) {
      throw CommandError("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy");
    }
    if (!trim_ && is_required) throw CommandError("ERR syntax error, XTRIM must be called with a trimming strategy");
    // Redis makes an approximate trim exact for its log, but leaves the LIMIT in.
    if (c.session.replays) return trim_;
    if (trim_ && trim_->whole_nodes) {
      trim_->max_removed = count_or_all(limit_.value_or(usual_trim_limit(c.settings())));
    } else if (limit_) {
      throw CommandError("ERR syntax error, LIMIT cannot be used without the special ~ option");
    }
    return trim_;
  }

  References references() const { return references_.value_or(References::kKeep); }

 private:
  std::optional<References> references_;
  std::optional<StreamTrim> trim_;
  std::optional<int64_t> limit_;
};

// Parses the id argument of XADD, which is "*", "ms-*" or a full id.
class NewId {
 public:
  explicit NewId(Bytes word) : picks_ms_(word == "*"), picks_seq_(picks_ms_ || word.ends_with("-*")) {
    if (picks_ms_) return;
    std::string spelled;
    if (picks_seq_) word = spelled.append(word, 0, word.size() - 1).append("0");
    given_ = to_stream_id(word);
  }

  bool is_automatic() const { return picks_ms_; }
  bool is_zero() const { return !picks_seq_ && given_ == StreamId(); }

  // Returns the id for an entry after `last`, which must have a successor. The id may be too low.
  StreamId after(StreamId last, Call& c) const {
    if (picks_ms_) return std::max(StreamId{static_cast<uint64_t>(c.now_ms()), 0}, last.next().value());
    return picks_seq_ && given_.ms == last.ms ? StreamId{last.ms, last.seq + 1} : given_;
  }

 private:
  bool picks_ms_;
  bool picks_seq_;
  StreamId given_;
};

void xadd(Call& c) {
  const Bytes key = c.args.next();
  TrimOptions options;
  bool must_exist = false;
  IdempotenceOption idempotence;
  while (options.take(c.args) || idempotence.take(c.args) || c.args.take_flag("nomkstream", must_exist)) {
  }
  const NewId wanted(c.args.empty() ? "*" : c.args.next());
  if (idempotence && !wanted.is_automatic() && !c.session.replays) {
    return c.fail("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs");
  }
  const std::optional<StreamTrim> trim = options.finish(c, /*is_required=*/false);
  const Words fields = c.args.rest();
  if (fields.empty() || fields.size() % 2 != 0) return c.fail(wrong_arity_message(c.command.name));
  if (wanted.is_zero()) return c.fail("ERR The ID specified in XADD must be greater than 0-0");

  auto stream = c.db.edit<Stream>(key);
  if (!stream && must_exist) return c.reply.null();
  if (idempotence) idempotence.set_fields(fields);
  if (idempotence && wanted.is_automatic()) {
    const auto earlier = idempotence.find_earlier(c, stream);
    // Redis passes on a duplicate as it was given, and anything else with its id.
    if (earlier || c.session.replays) return reply_id(c.reply, earlier.value_or(StreamId()));
  }
  const StreamId last = stream->history().last_id;
  if (!last.next()) return c.fail("ERR The stream has exhausted the last possible ID, unable to add more items");
  const StreamId id = wanted.after(last, c);
  if (id <= last) return c.fail("ERR The ID specified in XADD is equal or smaller than the target stream top item");
  size_t bytes = 0;
  for (const Bytes text : fields) bytes += text.size();
  if (bytes > kMaxEntryBytes) return c.fail("ERR Elements are too large to be stored");

  stream->append(id, fields);
  const StreamIdText text(id);
  stream.changed(event::kXadd);
  if (idempotence) {
    idempotence.remember(c, stream, id, fields);
    if (trim) trim_stream(c, stream, *trim, options.references());
  } else if (trim && options.references() != References::kKeep) {
    c.effect({"XADD", key, text.view()}, fields);
    trim_stream(c, stream, *trim, options.references());
  } else if (trim && stream->trim(*trim) > 0) {
    // This is how most streams are capped, so it is worth a single effect.
    stream.changed(event::kXtrim, 0);
    c.effect({"XADD", key, "MAXLEN", "=", NumberText(static_cast<int64_t>(stream->size())).view(), text.view()},
             fields);
  } else {
    c.effect({"XADD", key, text.view()}, fields);
  }
  c.reply.bulk(text.view());
}

void xtrim(Call& c) {
  const Bytes key = c.args.next();
  TrimOptions options;
  while (options.take(c.args)) {
  }
  c.args.expect_end();
  const StreamTrim trim = *options.finish(c, /*is_required=*/true);
  auto stream = c.db.edit<Stream>(key);
  c.reply.count(trim_stream(c, stream, trim, options.references()));
}

void xdel(Call& c) {
  auto stream = c.db.edit<Stream>(c.args.next());
  size_t deleted = 0;
  if (stream) {
    for (const StreamId id : to_stream_ids(c.args.rest())) deleted += stream->erase(id) ? 1 : 0;
  }
  if (deleted > 0) stream.changed(event::kXdel, deleted);
  c.reply.count(deleted);
}

void xlen(Call& c) { c.reply.count(c.db.find<Stream>(c.args.next()).size()); }

template <bool kBackwards>
void xrange(Call& c) {
  const Bytes key = c.args.next();
  const Words ends = c.args.next(2);
  const Bytes lowest = ends[kBackwards ? 1 : 0];
  const Bytes highest = ends[kBackwards ? 0 : 1];
  const StreamRange range{to_range_start(lowest), to_range_end(highest), kBackwards};
  int64_t count = INT64_MAX;
  while (c.args.take("count", 1)) count = c.args.next_integer();
  c.args.expect_end();
  const auto stream = c.db.find<Stream>(key);
  if (stream && count <= 0) return c.reply.null_array();
  reply_entries(c.reply, stream, range, count_or_all(count));
}

void xsetid(Call& c) {
  const Bytes key = c.args.next();
  const StreamId last_id = to_stream_id(c.args.next());
  std::optional<uint64_t> entries_added;
  StreamId max_deleted_id;
  const auto refuse_below = [&](StreamId least, Bytes what) {
    if (last_id < least) {
      throw CommandError(std::string("ERR The ID specified in XSETID is smaller than ").append(what));
    }
  };
  while (!c.args.empty()) {
    if (c.args.take("entriesadded", 1)) {
      const int64_t count = c.args.next_integer();
      if (count < 0) return c.fail("ERR entries_added must be positive");
      entries_added = count;
    } else if (c.args.take("maxdeletedid", 1)) {
      max_deleted_id = to_stream_id(c.args.next());
      refuse_below(max_deleted_id, "the provided max_deleted_entry_id");
    } else {
      return c.fail(kSyntaxError);
    }
  }

  auto stream = c.db.edit<Stream>(key);
  if (!stream) return c.fail("ERR no such key");
  const StreamHistory old = stream->history();
  // Redis 7.0 allows an id below the highest deleted one, and it may be the primary.
  if (!c.session.replays) refuse_below(old.max_deleted_id, "current max_deleted_entry_id");
  refuse_below(stream->last_entry_id(), "the target stream top item");
  if (entries_added && *entries_added < stream->size()) {
    return c.fail("ERR The entries_added specified in XSETID is smaller than the target stream length");
  }
  stream->set_history({.last_id = last_id,
                       .max_deleted_id = max_deleted_id == StreamId() ? old.max_deleted_id : max_deleted_id,
                       .entries_added = entries_added.value_or(old.entries_added)});
  stream.changed_unwatched(event::kXsetid);
  c.reply.ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "xadd", .run = xadd, .arity = -5, .flags = kWrite | kDenyOom | kFast | kReadsOnce,
     .keys = {key_at(1, kUpdates)},
     .doc = {"key [NOMKSTREAM] [KEEPREF | DELREF | ACKED] [IDMPAUTO producer | IDMP producer name] "
             "[(MAXLEN | MINID) [= | ~] threshold [LIMIT count]] (* | id) (field value)...",
             "Adds an entry at the end of a stream, and may trim the front."}},
    {.name = "xtrim", .run = xtrim, .arity = -4, .flags = kWrite, .keys = {key_at(1, kDeletesFrom)},
     .doc = {"key (MAXLEN | MINID) [= | ~] threshold [LIMIT count] [KEEPREF | DELREF | ACKED]",
             "Removes a stream's oldest entries."}},
    {.name = "xdel", .run = xdel, .arity = -3, .flags = kWrite | kFast,
     .keys = {key_at(1, kDeletesFrom)}, .doc = {"key id...", "Removes entries from a stream."}},
    {.name = "xdelex", .run = xdelex, .arity = -5, .flags = kWrite | kFast, .keys = {key_at(1, kDeletesFrom)},
     .doc = {"key [KEEPREF | DELREF | ACKED] IDS numids id...", "Removes entries, with regard to the groups."}},
    {.name = "xackdel", .run = xackdel, .arity = -6, .flags = kWrite | kFast,
     .keys = {key_at(1, kUpdates | kKeyDelete)},
     .doc = {"key group [KEEPREF | DELREF | ACKED] IDS numids id...", "Acknowledges entries, and removes them."}},
    {.name = "xcfgset", .run = xcfgset, .arity = -2, .flags = kWrite | kFast | kUsesReserve,
     .keys = {key_at(1, kUpdates)},
     .doc = {"key [IDMP-DURATION seconds] [IDMP-MAXSIZE count]", "Sets how much a stream remembers for XADD's IDMP."}},
    {.name = "xidmprecord", .run = xidmprecord, .arity = 5, .flags = kWrite | kDenyOom | kFast,
     .keys = {key_at(1, kUpdates)},
     .doc = {"key producer name id", "Has a stream remember an entry as if it had been added with IDMP."}},
    {.name = "xlen", .run = xlen, .arity = 2, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kInspects)}, .doc = {"key", "Counts a stream's entries."}},
    {.name = "xrange", .run = xrange<false>, .arity = -4, .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key start end [COUNT count]", "Returns the entries from one id to another."}},
    {.name = "xrevrange", .run = xrange<true>, .arity = -4, .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key end start [COUNT count]", "As XRANGE, newest first."}},
    {.name = "xsetid", .run = xsetid, .arity = -3, .flags = kWrite | kDenyOom | kFast, .keys = {key_at(1, kUpdates)},
     .doc = {"key id [ENTRIESADDED count] [MAXDELETEDID id]", "Sets what a stream remembers of its past entries."}},
};
// clang-format on

}  // namespace

CommandFamily stream_commands() { return {"stream", kCommands}; }

}  // namespace sardine
