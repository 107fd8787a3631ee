// This file implements XREAD and XREADGROUP.
#include <fmt/core.h>

#include "commands/families.h"
#include "commands/stream/stream_group_edit.h"

namespace sardine {
namespace {

struct ReadRequest {
  ReadRequest(Call& c, bool for_group) {
    while (!c.args.take("streams", 1)) take_option(c, for_group);
    if (c.args.size() % 2 != 0) {
      throw CommandError(
          fmt::format("ERR Unbalanced '{}' list of streams: for each stream key an ID or '{}' must be specified.",
                      c.command.name, for_group ? '>' : '$'));
    }
    if (for_group && !group) throw CommandError("ERR Missing GROUP option for XREADGROUP");
    keys = c.args.next(c.args.size() / 2);
    ids = c.args.rest();
  }

  void take_option(Call& c, bool for_group) {
    const auto expect_group = [&](Bytes option) {
      if (for_group) return;
      throw CommandError(
          fmt::format("ERR The {} option is only supported by XREADGROUP. You called XREAD instead.", option));
    };
    if (c.args.take("block", 1)) {
      timeout_ms = c.args.next_integer("ERR timeout is not an integer or out of range");
      if (*timeout_ms < 0) throw CommandError("ERR timeout is negative");
      if (*timeout_ms > INT64_MAX - c.now_ms()) throw CommandError("ERR timeout is out of range");
    } else if (c.args.take("count", 1)) {
      count = count_or_all(c.args.next_integer());
    } else if (c.args.take("claim", 1)) {
      expect_group("CLAIM");
      claim_after_ms = c.args.next_integer("ERR min-idle-time is not an integer or out of range");
      if (*claim_after_ms < 0) throw CommandError("ERR min-idle-time must be a positive integer");
    } else if (c.args.take("group", 2)) {
      expect_group("GROUP");
      group = c.args.next();
      consumer = c.args.next();
    } else if (c.args.take_flag("noack", no_ack)) {
      expect_group("NOACK");
    } else {
      throw_syntax_error();
    }
  }

  std::optional<int64_t> timeout_ms;
  std::optional<int64_t> claim_after_ms;
  size_t count = SIZE_MAX;
  std::optional<Bytes> group;
  Bytes consumer;
  bool no_ack = false;
  Words keys;
  Words ids;
};

// Steps over the options as the command does, since a group or a consumer may be called "streams".
KeyRange find_keys(Words request) {
  Args args(request.subspan(1));
  while (!args.take("streams", 1)) {
    if (args.take("group", 2)) {
      args.next(2);
    } else if (args.take("count", 1) || args.take("block", 1) || args.take("claim", 1)) {
      args.next();
    } else if (!args.take("noack")) {
      return {};
    }
  }
  const size_t first = request.size() - args.size();
  return {first, first + args.size() / 2};
}

// Writes the reply that lists each stream with results. After start(), the caller writes that stream's entries.
class StreamsReply {
 public:
  explicit StreamsReply(resp::Writer& reply) : reply_(reply), mark_(reply.mark()) {}

  void start(Bytes key) {
    if (!reply_.resp3()) reply_.array(2);
    reply_.bulk(key);
    ++count_;
  }

  // Returns whether any stream was started. If none was, nothing has been written.
  bool finish() {
    if (count_ == 0) return false;
    if (reply_.resp3()) {
      reply_.map_at(mark_, count_);
    } else {
      reply_.array_at(mark_, count_);
    }
    return true;
  }

 private:
  resp::Writer& reply_;
  size_t mark_;
  size_t count_ = 0;
};

// Returns the id after which to read. "+" asks for the last entry, or means the same as "$" if the stream is empty.
StreamId to_read_position(Bytes word, const Stream& stream) {
  if (word == "+" && stream.size() > 0) return *stream.last_entry_id().previous();
  return word == "$" || word == "+" ? stream.history().last_id : to_stream_id(word);
}

void xread(Call& c) {
  const ReadRequest request(c, /*for_group=*/false);
  std::vector<StreamId> positions;
  StreamsReply reply(c.reply);
  for (size_t i = 0; i < request.keys.size(); ++i) {
    const auto stream = c.db.find<Stream>(request.keys[i]);
    if (request.ids[i] == ">") {
      return c.fail(
          "ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.");
    }
    const StreamId after = to_read_position(request.ids[i], stream);
    positions.push_back(after);
    if (stream.last_entry_id() <= after) continue;
    reply.start(request.keys[i]);
    reply_entries(c.reply, stream, StreamRange::after(after), request.count);
  }
  if (reply.finish()) return;
  if (!request.timeout_ms) return c.reply.null_array();
  c.block(request.keys, Type::kStream, *request.timeout_ms);
  if (!c.block_request) return;
  // The ids are fixed now, because when the command runs again, "$" would mean the end of the stream at that time.
  for (const StreamId position : positions) c.block_request->last_words.emplace_back(StreamIdText(position).view());
}

// The highest id stands for ">", as in Redis: no entry can be pending after it.
constexpr StreamId kUndelivered = StreamId::max();

StreamId to_group_position(Bytes word) {
  if (word == "$" || word == "+") {
    throw CommandError(fmt::format(
        "ERR The {0} ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer by "
        "specifying a proper ID, or use the > ID to get new messages. The {0} ID would just return an empty result "
        "set.",
        word));
  }
  return word == ">" ? kUndelivered : to_stream_id(word);
}

// Collects the pending entries that a request with CLAIM takes.
struct Claimable {
  Claimable() = default;
  Claimable(Call& c, const ReadRequest& request, const Stream& stream, const ConsumerGroup& group) {
    // An entry that another consumer is given later cannot be claimed any sooner than this.
    if (*request.claim_after_ms > 0) next_in_ms = request.claim_after_ms;
    group.for_each_in_claim_order([&](const Pending& pending) {
      if (!has_idled(c, pending, *request.claim_after_ms)) {
        next_in_ms = *request.claim_after_ms - elapsed_ms(c, pending.delivery_ms);
        return false;
      }
      if (stream.find(pending.id)) entries.push_back(pending);
      return entries.size() < request.count;
    });
  }

  std::vector<Pending> entries;
  std::optional<int64_t> next_in_ms;  // If `entries` is empty, how soon one may become claimable.
};

// With CLAIM, each entry also says how long it had waited, and how often it had been delivered.
void reply_with_history(Call& c, const Pending& before, const StreamEntry& entry) {
  c.reply.array(4);
  reply_id(c.reply, before.id);
  reply_fields(c.reply, entry);
  c.reply.integer(elapsed_ms(c, before.delivery_ms));
  c.reply.count(before.deliveries);
}

void deliver_new(Call& c, const ReadRequest& request, const Stream& stream, ReadPosition position,
                 const std::vector<Pending>& claimed, GroupEdit& edit) {
  const size_t mark = c.reply.mark();
  for (const Pending& pending : claimed) {
    reply_with_history(c, pending, *stream.find(pending.id));
    edit.assign(pending.id, c.now_ms(), one_more_delivery(pending.deliveries));
  }
  size_t written = claimed.size();
  if (written < request.count && stream.last_entry_id() > position.last_id) {
    const StreamSummary summary = stream.summary();
    stream.for_each(StreamRange::after(position.last_id), [&](StreamId id, const StreamEntry& entry) {
      summary.advance(position, id);
      if (request.claim_after_ms) {
        reply_with_history(c, {id, Pending::kNobody, c.now_ms(), 0}, entry);
      } else {
        reply_entry(c.reply, id, entry);
      }
      if (!request.no_ack) edit.assign(id, c.now_ms(), 1);
      return ++written < request.count;
    });
    edit.move_to(position);
  }
  c.reply.array_at(mark, written);
  if (!request.no_ack || !claimed.empty()) edit.note_activity(c.now_ms());
}

void deliver_again(Call& c, size_t count, const Stream& stream, const ConsumerGroup& group, StreamId after,
                   GroupEdit& edit) {
  // The entries cannot be changed while they are being visited, and there may be too many to list at once.
  constexpr size_t kMaxListed = 4096;
  const size_t mark = c.reply.mark();
  size_t written = 0;
  std::vector<Pending> owned;
  do {
    owned.clear();
    group.for_each_pending(edit.consumer(), StreamRange::after(after), [&](const Pending& pending) {
      owned.push_back(pending);
      return owned.size() < std::min(count - written, kMaxListed);
    });
    for (const Pending& pending : owned) {
      if (const auto entry = stream.find(pending.id)) {
        reply_entry(c.reply, pending.id, *entry);
        edit.assign(pending.id, c.now_ms(), one_more_delivery(pending.deliveries));
      } else {
        c.reply.array(2);
        reply_id(c.reply, pending.id);
        c.reply.null_array();
      }
      after = pending.id;
    }
    written += owned.size();
  } while (owned.size() == kMaxListed && written < count);
  c.reply.array_at(mark, written);
}

// Returns roughly how much the read will grow the group. The new entries are counted only if the upper bound on them
// would not fit in memory.
size_t bytes_to_read(Call& c, const ReadRequest& request, const Stream& stream, const ConsumerGroup& group,
                     bool takes_new) {
  const size_t most = takes_new && !request.no_ack ? std::min(request.count, stream.size()) : 0;
  const size_t most_bytes = bytes_to_deliver(group, request.consumer, most);
  if (most == 0 || c.keyspace.memory.has_room(most_bytes)) return most_bytes;
  size_t count = 0;
  if (stream.last_entry_id() > group.position.last_id) {
    stream.for_each(StreamRange::after(group.position.last_id),
                    [&](StreamId, const StreamEntry&) { return ++count < most; });
  }
  return bytes_to_deliver(group, request.consumer, count);
}

void xreadgroup(Call& c) {
  const ReadRequest request(c, /*for_group=*/true);
  size_t added_bytes = 0;
  std::vector<StreamId> positions;
  for (size_t i = 0; i < request.keys.size(); ++i) {
    const Bytes key = request.keys[i];
    const auto stream = c.db.find<Stream>(key);
    const ConsumerGroup& group = key_and_group(stream, key, *request.group, " in XREADGROUP with GROUP option");
    positions.push_back(to_group_position(request.ids[i]));
    added_bytes += bytes_to_read(c, request, stream, group, positions.back() == kUndelivered);
    if (request.claim_after_ms) added_bytes += bytes_to_order_claims(group, 0);
  }
  c.draw_on_reserve(added_bytes);

  std::optional<int64_t> retry_after_ms;
  StreamsReply reply(c.reply);
  for (size_t i = 0; i < request.keys.size(); ++i) {
    auto stream = c.db.edit<Stream>(request.keys[i]);
    ConsumerGroup& group = *stream->find_group(*request.group);
    GroupEdit edit(c, stream, *request.group, group, request.consumer);
    Claimable claimable;
    if (request.claim_after_ms && positions[i] == kUndelivered) {
      group.keep_claim_order();
      claimable = Claimable(c, request, *stream, group);
      if (claimable.next_in_ms) retry_after_ms = std::min(*claimable.next_in_ms, retry_after_ms.value_or(INT64_MAX));
    }
    if (positions[i] != kUndelivered) {
      reply.start(request.keys[i]);
      deliver_again(c, request.count, *stream, group, positions[i], edit);
    } else if (stream->last_entry_id() > group.position.last_id || !claimable.entries.empty()) {
      reply.start(request.keys[i]);
      deliver_new(c, request, *stream, group.position, claimable.entries, edit);
    }
    edit.finish();
  }
  if (reply.finish()) return;
  if (!request.timeout_ms) return c.reply.null_array();
  c.block(request.keys, Type::kStream, *request.timeout_ms);
  if (!c.block_request) return;
  c.block_request->runs_without_key = true;
  c.block_request->retry_after_ms = retry_after_ms;
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "xread", .run = xread, .arity = -4, .flags = kReadOnly | kBlocking,
     .keys = {keys_after("STREAMS", 1, kReads, find_keys, -1)},
     .doc = {"[COUNT count] [BLOCK milliseconds] STREAMS key... id...",
             "Returns the entries after an id in each stream, and may wait for some."}},
    {.name = "xreadgroup", .run = xreadgroup, .arity = -7, .flags = kWrite | kBlocking | kUsesReserve,
     .keys = {keys_after("STREAMS", 4, kReads, find_keys, -1)},
     .doc = {"GROUP group consumer [COUNT count] [BLOCK milliseconds] [CLAIM min-idle-time] [NOACK] "
             "STREAMS key... id...",
             "Hands a consumer entries that its group has not seen, or those that it has not acknowledged."}},
};
// clang-format on

}  // namespace

CommandFamily stream_read_commands() { return {"stream", kCommands}; }

}  // namespace sardine
