// XACK, XNACK, XPENDING, XCLAIM and XAUTOCLAIM work on pending entries: those delivered but not yet acknowledged.
#include <fmt/core.h>

#include "commands/families.h"
#include "commands/stream/stream_group_edit.h"

namespace sardine {
namespace {

// XAUTOCLAIM looks at this many pending entries for each that it may claim.
constexpr int64_t kLooksPerClaim = 10;
constexpr int64_t kMaxAutoClaims = INT64_MAX / 16;

// Redis counts these writes among its reads, as hits or misses.
void count_as_read(Call& c, Bytes key) { c.db.inspect(key); }

void xack(Call& c) {
  count_as_read(c, c.args.peek());
  auto stream = c.db.edit<Stream>(c.args.next());
  size_t acknowledged = 0;
  if (ConsumerGroup* group = stream->find_group(c.args.next())) {
    for (const StreamId id : to_stream_ids(c.args.rest())) acknowledged += group->acknowledge(id) ? 1 : 0;
  }
  if (acknowledged > 0) stream.changed_unwatched(event::kUnpublished, acknowledged);
  c.reply.count(acknowledged);
}

void summarize_pending(resp::Writer& reply, const ConsumerGroup& group) {
  reply.array(4);
  reply.count(group.pending_count());
  for (const bool backwards : {false, true}) {
    const auto end = group.first_pending({.backwards = backwards});
    if (end) {
      reply_id(reply, end->id);
    } else {
      reply.null();
    }
  }
  if (group.pending_count() == 0) return reply.null_array();
  const size_t mark = reply.mark();
  size_t written = 0;
  group.consumers().for_each([&](Bytes name, const Consumer& consumer) {
    if (consumer.pending_count() == 0) return;
    reply.array(2);
    reply.bulk(name);
    reply.bulk(NumberText(static_cast<int64_t>(consumer.pending_count())).view());
    ++written;
  });
  reply.array_at(mark, written);
}

void xpending(Call& c) {
  const Bytes key = c.args.next();
  const Bytes group_name = c.args.next();
  if (c.args.empty()) return summarize_pending(c.reply, key_and_group(c.db.find<Stream>(key), key, group_name));
  if (c.args.size() < 3 || c.args.size() > 6) return c.fail(kSyntaxError);
  const int64_t min_idle_ms = c.args.take("idle") ? c.args.next_integer() : 0;
  const Words limits = c.args.next(3);
  const int64_t count = to_integer(limits[2]);
  const StreamRange range{to_range_start(limits[0]), to_range_end(limits[1])};

  ConsumerGroup& group = key_and_group(c.db.find<Stream>(key), key, group_name);
  const size_t mark = c.reply.mark();
  int64_t written = 0;
  const auto describe = [&](const Pending& pending) {
    if (written >= count) return false;
    if (!has_idled(c, pending, min_idle_ms)) return true;
    c.reply.array(4);
    reply_id(c.reply, pending.id);
    c.reply.bulk(group.name_of(pending.consumer));
    c.reply.integer(pending.is_released() ? -1 : elapsed_ms(c, pending.delivery_ms));
    c.reply.count(pending.deliveries);
    return ++written < count;
  };
  if (c.args.empty()) {
    group.for_each_pending(range, describe);
  } else if (const Consumer* consumer = group.find_consumer(c.args.next())) {
    group.for_each_pending(*consumer, range, describe);
  }
  c.reply.array_at(mark, static_cast<size_t>(written));
}

// Describes what a claim does to each entry that it takes.
struct Claim {
  void take(Call& c, GroupEdit& edit, StreamId id, const StreamEntry& entry, uint64_t deliveries_before) const {
    edit.assign(id, delivery_ms,
                deliveries.value_or(just_id ? deliveries_before : one_more_delivery(deliveries_before)));
    // A replayed claim was made at its own time, and not now.
    edit.note_activity(c.session.replays ? delivery_ms : c.now_ms());
    if (just_id) {
      reply_id(c.reply, id);
    } else {
      reply_entry(c.reply, id, entry);
    }
  }

  int64_t delivery_ms;
  std::optional<uint64_t> deliveries;
  bool just_id = false;
};

struct ClaimOptions : Claim {
  explicit ClaimOptions(Call& c) : Claim{c.now_ms()} {
    Args& args = c.args;
    while (!args.empty()) {
      if (args.take("idle", 1)) {
        const int64_t idle_ms = args.next_integer("ERR Invalid IDLE option argument for XCLAIM");
        delivery_ms = c.now_ms() - std::max<int64_t>(idle_ms, 0);
      } else if (args.take("time", 1)) {
        delivery_ms = args.next_integer("ERR Invalid TIME option argument for XCLAIM");
      } else if (args.take("retrycount", 1)) {
        const int64_t count = args.next_integer("ERR Invalid RETRYCOUNT option argument for XCLAIM");
        deliveries = count < 0 ? std::nullopt : std::optional<uint64_t>(count);
      } else if (args.take("lastid", 1)) {
        last_id = to_stream_id(args.next());
      } else if (!args.take_flag("force", force) && !args.take_flag("justid", just_id)) {
        throw CommandError(fmt::format("ERR Unrecognized XCLAIM option '{}'", quotable(args.peek())));
      }
    }
    // The time may come from a client whose clock is ahead, which is no reason to refuse.
    if (delivery_ms < 0 || delivery_ms > c.now_ms()) delivery_ms = c.now_ms();
  }

  bool force = false;
  StreamId last_id;
};

void xclaim(Call& c) {
  count_as_read(c, c.args.peek());
  auto stream = c.db.edit<Stream>(c.args.next());
  const Bytes group_name = c.args.next();
  ConsumerGroup& group = key_and_group(*stream, stream.key(), group_name);
  const Bytes consumer_name = c.args.next();
  const int64_t min_idle_ms = c.args.next_integer("ERR Invalid min-idle-time argument for XCLAIM");
  std::vector<StreamId> ids;
  while (!c.args.empty()) {
    const std::optional<StreamId> id = parse_stream_id(c.args.peek());
    if (!id) break;
    ids.push_back(*id);
    c.args.next();
  }
  const ClaimOptions options(c);

  c.draw_on_reserve(bytes_to_deliver(group, consumer_name, options.force ? ids.size() : 0));
  GroupEdit edit(c, stream, group_name, group, consumer_name);
  if (options.last_id > group.position.last_id) edit.move_to({options.last_id, group.position.entries_read});
  const size_t mark = c.reply.mark();
  size_t claimed = 0;
  for (const StreamId id : ids) {
    const auto pending = group.find_pending(id);
    if (const auto entry = stream->find(id); !entry) {
      edit.acknowledge(id);
    } else if (pending ? has_idled(c, *pending, min_idle_ms) : options.force) {
      options.take(c, edit, id, *entry, pending ? pending->deliveries : 1);
      ++claimed;
    }
  }
  c.reply.array_at(mark, claimed);
  edit.finish();
  // An entry may now be older than any that a blocked reader with CLAIM is waiting for.
  if (group.keeps_claim_order()) c.keyspace.waiters.signal(c.db.index(), Type::kStream, stream.key());
}

void xautoclaim(Call& c) {
  const Words names = c.args.next(3);
  count_as_read(c, names[0]);
  const int64_t min_idle_ms = c.args.next_integer("ERR Invalid min-idle-time argument for XAUTOCLAIM");
  const StreamId start = to_range_start(c.args.next());
  int64_t count = 100;
  Claim claim{c.now_ms()};
  while (!c.args.empty()) {
    if (c.args.take("count", 1)) {
      count = c.args.next_integer_in(1, kMaxAutoClaims, "ERR COUNT must be > 0");
    } else if (!c.args.take_flag("justid", claim.just_id)) {
      return c.fail(kSyntaxError);
    }
  }

  auto stream = c.db.edit<Stream>(names[0]);
  ConsumerGroup& group = key_and_group(*stream, names[0], names[1]);
  c.draw_on_reserve(bytes_to_deliver(group, names[2], 0));
  GroupEdit edit(c, stream, names[1], group, names[2]);
  c.reply.array(3);
  const size_t mark = c.reply.mark();
  size_t claimed = 0;
  std::vector<StreamId> deleted;
  std::optional<Pending> next = group.first_pending({start});
  for (int64_t looks = count * kLooksPerClaim; next && looks > 0 && std::cmp_less(claimed + deleted.size(), count);
       --looks) {
    if (const auto entry = stream->find(next->id); !entry) {
      edit.acknowledge(deleted.emplace_back(next->id));
    } else if (has_idled(c, *next, min_idle_ms)) {
      claim.take(c, edit, next->id, *entry, next->deliveries);
      ++claimed;
    }
    next = group.first_pending(StreamRange::after(next->id));
  }
  c.reply.array_at(mark, claimed);
  c.reply.bulk_at(mark, StreamIdText(next ? next->id : StreamId()).view());
  c.reply.array(deleted.size());
  for (const StreamId id : deleted) reply_id(c.reply, id);
  edit.finish();
}

// Parses XNACK's "(SILENT | FAIL | FATAL) IDS count id... [RETRYCOUNT count] [FORCE]".
struct ReleaseRequest {
  explicit ReleaseRequest(Args& args) {
    if (!args.take_flag("silent", takes_delivery_back) && !args.take_flag("fatal", is_fatal) && !args.take("fail")) {
      throw CommandError("ERR mode must be SILENT, FAIL, or FATAL");
    }
    Words id_words;
    while (!args.empty()) {
      if (args.take("ids", 1)) {
        const int64_t count = args.next_integer_in(1, INT64_MAX, "ERR numids must be a positive integer");
        if (std::cmp_greater(count, args.size())) throw CommandError("ERR number of IDs doesn't match numids");
        id_words = args.next(static_cast<size_t>(count));
      } else if (args.take("retrycount", 1)) {
        deliveries = args.next_integer();
        if (deliveries < 0) throw CommandError("ERR Invalid RETRYCOUNT value, must be >= 0");
      } else if (!args.take_flag("force", force)) {
        throw CommandError(fmt::format("ERR Unrecognized XNACK option '{}'", quotable(args.peek())));
      }
    }
    if (id_words.empty()) throw CommandError("ERR syntax error, expected IDS keyword");
    ids = to_stream_ids(id_words);
  }

  uint64_t deliveries_after(uint64_t before) const {
    if (deliveries) return static_cast<uint64_t>(*deliveries);
    if (is_fatal) return kMaxDeliveries;
    return takes_delivery_back && before > 0 ? before - 1 : before;
  }

  bool takes_delivery_back = false;
  bool is_fatal = false;
  bool force = false;
  std::optional<int64_t> deliveries;
  std::vector<StreamId> ids;
};

void xnack(Call& c) {
  auto stream = c.db.edit<Stream>(c.args.next());
  ConsumerGroup& group = key_and_group(*stream, stream.key(), c.args.next());
  const ReleaseRequest request(c.args);
  c.draw_on_reserve(bytes_to_order_claims(group, request.force ? 2 * request.ids.size() : 0));
  size_t released = 0;
  for (const StreamId id : request.ids) {
    const auto pending = group.find_pending(id);
    if (!pending && (!request.force || !stream->find(id))) continue;
    group.set_pending({id, Pending::kReleased, 0, request.deliveries_after(pending ? pending->deliveries : 0)});
    ++released;
  }
  c.reply.count(released);
  if (released == 0) return;
  stream.changed_unwatched(event::kUnpublished, released);
  ++c.keyspace.effects.newer_stream_writes;
  c.keyspace.waiters.signal(c.db.index(), Type::kStream, stream.key());
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "xack", .run = xack, .arity = -4, .flags = kWrite | kFast, .keys = {key_at(1, kUpdates)},
     .doc = {"key group id...", "Tells a group that these entries have been dealt with."}},
    {.name = "xnack", .run = xnack, .arity = -7, .flags = kWrite | kFast | kUsesReserve, .keys = {key_at(1, kUpdates)},
     .doc = {"key group (SILENT | FAIL | FATAL) IDS numids id... [RETRYCOUNT count] [FORCE]",
             "Gives pending entries back to the group, for any consumer to claim at once."}},
    {.name = "xpending", .run = xpending, .arity = -3, .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key group [[IDLE milliseconds] start end count [consumer]]",
             "Sums up or lists the entries that a group has delivered and not had acknowledged."}},
    {.name = "xclaim", .run = xclaim, .arity = -6, .flags = kWrite | kFast | kUsesReserve,
     .keys = {key_at(1, kUpdates)},
     .doc = {"key group consumer min-idle-time id... [IDLE milliseconds] [TIME unix-milliseconds] [RETRYCOUNT count] "
             "[FORCE] [JUSTID] [LASTID id]", "Gives pending entries to another consumer."}},
    {.name = "xautoclaim", .run = xautoclaim, .arity = -6, .flags = kWrite | kFast | kUsesReserve,
     .keys = {key_at(1, kDeletesFrom)},
     .doc = {"key group consumer min-idle-time start [COUNT count] [JUSTID]",
             "Gives a consumer the next pending entries that have waited long enough."}},
};
// clang-format on

}  // namespace

CommandFamily stream_pending_commands() { return {"stream", kCommands}; }

}  // namespace sardine
