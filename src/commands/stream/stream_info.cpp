// This file implements XINFO.
#include "commands/common/help.h"
#include "commands/families.h"
#include "commands/stream/stream_words.h"

namespace sardine {
namespace {

constexpr int64_t kUsualListed = 10;

// Writes a map's key, for its value to follow.
resp::Writer& field(resp::Writer& reply, Bytes name) {
  reply.bulk(name);
  return reply;
}

Stream existing_stream(Call& c, Bytes key) {
  const auto stream = c.db.find<Stream>(key);
  if (!stream) throw CommandError("ERR no such key");
  return stream;
}

// Writes three fields of a map.
void describe_position(resp::Writer& reply, const ReadPosition& position, const StreamSummary& summary) {
  reply_id(field(reply, "last-delivered-id"), position.last_id);
  field(reply, "entries-read");
  if (position.entries_read == ReadPosition::kUnknown) {
    reply.null();
  } else {
    reply.integer(position.entries_read);
  }
  field(reply, "lag");
  const auto lag = summary.lag_of(position);
  if (lag) {
    reply.integer(*lag);
  } else {
    reply.null();
  }
}

void groups(Call& c) {
  const Stream stream = existing_stream(c, c.args.next());
  const StreamSummary summary = stream.summary();
  c.reply.array(stream.groups().size());
  stream.groups().for_each([&](Bytes name, const ConsumerGroup& group) {
    c.reply.map(6);
    field(c.reply, "name").bulk(name);
    field(c.reply, "consumers").count(group.consumers().size());
    field(c.reply, "pending").count(group.pending_count());
    describe_position(c.reply, group.position, summary);
  });
}

void consumers(Call& c) {
  const Bytes key = c.args.next();
  const ConsumerGroup& group = group_of(existing_stream(c, key), key, c.args.next());
  c.reply.array(group.consumers().size());
  group.consumers().for_each([&](Bytes name, const Consumer& consumer) {
    c.reply.map(4);
    field(c.reply, "name").bulk(name);
    field(c.reply, "pending").count(consumer.pending_count());
    field(c.reply, "idle").integer(elapsed_ms(c, consumer.seen_ms));
    field(c.reply, "inactive").integer(consumer.active_ms == Consumer::kNever ? -1 : elapsed_ms(c, consumer.active_ms));
  });
}

// Writes two fields of a map, about the consumer's pending entries, or the whole group's if `consumer` is null. A group
// that has released entries gets a third field.
void describe_pending(resp::Writer& reply, const ConsumerGroup& group, const Consumer* consumer, size_t count) {
  const size_t total = consumer == nullptr ? group.pending_count() : consumer->pending_count();
  size_t left = std::min(total, count);
  field(reply, "pel-count").count(total);
  if (consumer == nullptr && group.released_count() > 0) field(reply, "nacked-count").count(group.released_count());
  field(reply, "pending").array(left);
  const auto describe = [&](const Pending& pending) {
    reply.array(consumer == nullptr ? 4 : 3);
    reply_id(reply, pending.id);
    if (consumer == nullptr) reply.bulk(group.name_of(pending.consumer));
    reply.integer(pending.delivery_ms);
    reply.count(pending.deliveries);
    return --left > 0;
  };
  if (consumer == nullptr) {
    group.for_each_pending({}, describe);
  } else {
    group.for_each_pending(*consumer, {}, describe);
  }
}

void describe_in_full(resp::Writer& reply, const Stream& stream, size_t count) {
  reply_entries(field(reply, "entries"), stream, {}, count);
  field(reply, "groups").array(stream.groups().size());
  stream.groups().for_each([&](Bytes name, const ConsumerGroup& group) {
    reply.map(group.released_count() > 0 ? 8 : 7);
    field(reply, "name").bulk(name);
    describe_position(reply, group.position, stream.summary());
    describe_pending(reply, group, nullptr, count);
    field(reply, "consumers").array(group.consumers().size());
    group.consumers().for_each([&](Bytes consumer_name, const Consumer& consumer) {
      reply.map(5);
      field(reply, "name").bulk(consumer_name);
      field(reply, "seen-time").integer(consumer.seen_ms);
      field(reply, "active-time").integer(consumer.active_ms);
      describe_pending(reply, group, &consumer, count);
    });
  });
}

void describe_in_brief(resp::Writer& reply, const Stream& stream, StreamId first_id) {
  field(reply, "groups").count(stream.groups().size());
  for (const auto& [name, id] : {std::pair("first-entry", first_id), std::pair("last-entry", stream.last_entry_id())}) {
    field(reply, name);
    const auto entry = stream.find(id);
    if (entry) {
      reply_entry(reply, id, *entry);
    } else {
      reply.null();
    }
  }
}

constexpr size_t kProducerFields = 6;

void describe_producers(Call& c, const stream::Producers& producers) {
  size_t producer_count = 0;
  size_t id_count = 0;
  producers.all().for_each([&](Bytes, const stream::Producer& producer) {
    const size_t before = id_count;
    for (size_t rank = 0; rank < producer.size(); ++rank) {
      id_count += producers.is_current(producer.id_at(rank), c.now_ms()) ? 1 : 0;
    }
    producer_count += id_count > before ? 1 : 0;
  });
  field(c.reply, "idmp-duration").integer(producers.window().seconds);
  field(c.reply, "idmp-maxsize").integer(producers.window().size);
  field(c.reply, "pids-tracked").count(producer_count);
  field(c.reply, "iids-tracked").count(id_count);
  field(c.reply, "iids-added").count(producers.added_count);
  field(c.reply, "iids-duplicates").count(producers.duplicate_count);
}

// The fields that Redis 7.2 lacks are there only for a stream that has used what they describe.
void describe_stream(Call& c) {
  const Stream stream = existing_stream(c, c.args.next());
  const bool in_full = c.args.take("full");
  const int64_t count = in_full && c.args.size() == 2 && c.args.take("count") ? c.args.next_integer() : kUsualListed;
  if (!c.args.empty()) throw_bad_subcommand_syntax(c);

  const StreamSummary summary = stream.summary();
  const size_t common_fields = in_full ? 9 : 10;
  c.reply.map(common_fields + (stream.producers() != nullptr ? kProducerFields : 0));
  field(c.reply, "length").count(summary.size);
  field(c.reply, "radix-tree-keys").count(stream.node_count());
  field(c.reply, "radix-tree-nodes").count(stream.node_count() + 1);
  reply_id(field(c.reply, "last-generated-id"), summary.last_id);
  reply_id(field(c.reply, "max-deleted-entry-id"), summary.max_deleted_id);
  field(c.reply, "entries-added").count(summary.entries_added);
  reply_id(field(c.reply, "recorded-first-entry-id"), summary.first_id);
  if (stream.producers() != nullptr) describe_producers(c, *stream.producers());
  if (in_full) {
    describe_in_full(c.reply, stream, count_or_all(count < 0 ? kUsualListed : count));
  } else {
    describe_in_brief(c.reply, stream, summary.first_id);
  }
}

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "xinfo|stream", .run = describe_stream, .arity = -3, .flags = kReadOnly, .keys = {key_at(2, kReads)},
     .doc = {"key [FULL [COUNT count]]", "Describes a stream, and with FULL its groups and their consumers."}},
    {.name = "xinfo|groups", .run = groups, .arity = 3, .flags = kReadOnly, .keys = {key_at(2, kReads)},
     .doc = {"key", "Lists a stream's groups, and how far each has read."}},
    {.name = "xinfo|consumers", .run = consumers, .arity = 4, .flags = kReadOnly, .keys = {key_at(2, kReads)},
     .doc = {"key group", "Lists a group's consumers, and how long each has been idle."}},
    {.name = "xinfo|help", .run = help, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "xinfo", .arity = -2, .doc = {"", "Describes streams and their groups."}, .subcommands = kSubcommands},
};
// clang-format on

}  // namespace

CommandFamily stream_info_commands() { return {"stream", kCommands}; }

}  // namespace sardine
