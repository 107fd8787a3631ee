// XREAD and XREADGROUP.
#include <fmt/core.h>

#include "commands/families.h"
#include "commands/stream_group_edit.h"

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
      if (c.session.caller != nullptr) {
        throw CommandError(fmt::format("ERR {} command is not allowed with BLOCK option from scripts", c.request[0]));
      }
      timeout_ms = to_integer(c.args.next(), "ERR timeout is not an integer or out of range");
      if (*timeout_ms < 0) throw CommandError("ERR timeout is negative");
      if (*timeout_ms > INT64_MAX - c.now_ms()) throw CommandError("ERR timeout is out of range");
    } else if (c.args.take("count", 1)) {
      count = count_or_all(c.args.next_integer());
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
    } else if (args.take("count", 1) || args.take("block", 1)) {
      args.next();
    } else if (!args.take("noack")) {
      return {};
    }
  }
  const size_t first = request.size() - args.size();
  return {first, first + args.size() / 2};
}

// The streams that have something to say, each with an array of entries.
class StreamsReply {
 public:
  explicit StreamsReply(resp::Writer& reply) : reply_(reply), mark_(reply.mark()) {}

  void start(Bytes key) {
    if (!reply_.resp3()) reply_.array(2);
    reply_.bulk(key);
    ++count_;
  }

  // Returns whether there were any.
  bool finish() {
    if (count_ > 0) reply_.resp3() ? reply_.map_at(mark_, count_) : reply_.array_at(mark_, count_);
    return count_ > 0;
  }

 private:
  resp::Writer& reply_;
  size_t mark_;
  size_t count_ = 0;
};

void xread(Call& c) {
  const ReadRequest request(c, /*for_group=*/false);
  std::vector<StreamId> positions;
  StreamsReply reply(c.reply);
  for (size_t i = 0; i < request.keys.size(); ++i) {
    const auto stream = c.db.find<Stream>(request.keys[i]);
    if (request.ids[i] == ">") {
      throw CommandError(
          "ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.");
    }
    const StreamId after = request.ids[i] == "$" ? stream.history().last_id : to_stream_id(request.ids[i]);
    positions.push_back(after);
    if (stream.last_entry_id() <= after) continue;
    reply.start(request.keys[i]);
    reply_entries(c.reply, stream, StreamRange::after(after), request.count);
  }
  if (reply.finish()) return;
  if (!request.timeout_ms) return c.reply.null_array();
  c.block(request.keys, Type::kStream, *request.timeout_ms);
  if (!c.need) return;
  // When it runs again, "$" would mean the end as it is by then.
  for (const StreamId position : positions) c.need->last_words.emplace_back(StreamIdText(position).view());
}

// The highest id stands for ">", as in Redis: no entry can be pending after it.
constexpr StreamId kUndelivered = StreamId::max();

StreamId to_group_position(Bytes word) {
  if (word == "$") {
    throw CommandError(
        "ERR The $ ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer by "
        "specifying a proper ID, or use the > ID to get new messages. The $ ID would just return an empty result set.");
  }
  return word == ">" ? kUndelivered : to_stream_id(word);
}

void deliver_new(Call& c, const ReadRequest& request, const Stream& stream, ReadPosition position, GroupEdit& edit) {
  const StreamSummary summary = stream.summary();
  const size_t mark = c.reply.mark();
  size_t written = 0;
  stream.for_each(StreamRange::after(position.last_id), [&](StreamId id, const StreamEntry& entry) {
    summary.advance(position, id);
    reply_entry(c.reply, id, entry);
    if (!request.no_ack) edit.assign(id, c.now_ms(), 1);
    return ++written < request.count;
  });
  c.reply.array_at(mark, written);
  if (!request.no_ack) edit.note_activity(c.now_ms());
  edit.move_to(position);
}

void deliver_again(Call& c, size_t count, const Stream& stream, const ConsumerGroup& group, StreamId after,
                   GroupEdit& edit) {
  std::vector<Pending> owned;
  group.for_each_pending(edit.consumer(), StreamRange::after(after), [&](const Pending& pending) {
    owned.push_back(pending);
    return owned.size() < count;
  });
  c.reply.array(owned.size());
  for (const Pending& pending : owned) {
    if (const auto entry = stream.find(pending.id)) {
      reply_entry(c.reply, pending.id, *entry);
      edit.assign(pending.id, c.now_ms(), pending.deliveries + 1);
    } else {
      c.reply.array(2);
      reply_id(c.reply, pending.id);
      c.reply.null_array();
    }
  }
}

// The entries are counted only if the most that there could be would not fit.
size_t bytes_to_read(Call& c, const ReadRequest& request, const Stream& stream, const ConsumerGroup& group,
                     bool takes_new) {
  const size_t most = takes_new && !request.no_ack ? std::min(request.count, stream.size()) : 0;
  const size_t most_bytes = bytes_to_deliver(group, request.consumer, most);
  if (most == 0 || c.engine.memory().has_room(most_bytes)) return most_bytes;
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
  }
  c.draw_on_reserve(added_bytes);

  StreamsReply reply(c.reply);
  for (size_t i = 0; i < request.keys.size(); ++i) {
    auto stream = c.db.edit<Stream>(request.keys[i]);
    ConsumerGroup& group = *stream->find_group(*request.group);
    GroupEdit edit(c, stream, *request.group, group, request.consumer);
    if (positions[i] != kUndelivered) {
      reply.start(request.keys[i]);
      deliver_again(c, request.count, *stream, group, positions[i], edit);
    } else if (stream->last_entry_id() > group.position.last_id) {
      reply.start(request.keys[i]);
      deliver_new(c, request, *stream, group.position, edit);
    }
    edit.finish();
  }
  if (reply.finish()) return;
  if (!request.timeout_ms) return c.reply.null_array();
  c.block(request.keys, Type::kStream, *request.timeout_ms);
  if (c.need) c.need->runs_without_key = true;
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "xread", .run = xread, .arity = -4, .flags = kReadOnly | kBlocking,
     .keys = {keys_after("STREAMS", 1, kReads, find_keys, -1)},
     .doc = {"[COUNT count] [BLOCK milliseconds] STREAMS key... id...",
             "Returns the entries after an id in each stream, and may wait for some."}},
    {.name = "xreadgroup", .run = xreadgroup, .arity = -7, .flags = kWrite | kBlocking | kUsesReserve,
     .keys = {keys_after("STREAMS", 4, kReads, find_keys, -1)},
     .doc = {"GROUP group consumer [COUNT count] [BLOCK milliseconds] [NOACK] STREAMS key... id...",
             "Hands a consumer entries that its group has not seen, or those that it has not acknowledged."}},
};
// clang-format on

}  // namespace

CommandFamily stream_read_commands() { return {"stream", kCommands}; }

}  // namespace sardine
