// This file implements XGROUP.
#include "commands/common/help.h"
#include "commands/families.h"
#include "commands/stream/stream_words.h"

namespace sardine {
namespace {

// Parses "key group id" and the options of CREATE or SETID.
struct PositionRequest {
  PositionRequest(Call& c, bool may_make_stream)
      : key(c.args.next()), group(c.args.next()), id(c.args.next()), option_words(c.args.size()) {
    while (!c.args.empty()) {
      if (c.args.take("entriesread", 1)) {
        entries_read = c.args.next_integer();
        if (entries_read < ReadPosition::kUnknown) {
          throw CommandError("ERR value for ENTRIESREAD must be positive or -1");
        }
      } else if (!may_make_stream || !c.args.take_flag("mkstream", make_stream)) {
        throw_bad_subcommand_syntax(c);
      }
    }
  }

  // No group can have read more than was ever added.
  ReadPosition position_at(StreamId last_id, const Stream& stream) const {
    const auto added = static_cast<int64_t>(std::min<uint64_t>(stream.history().entries_added, INT64_MAX));
    return {last_id, std::min(entries_read, added)};
  }

  Bytes key;
  Bytes group;
  Bytes id;
  size_t option_words;
  int64_t entries_read = ReadPosition::kUnknown;
  bool make_stream = false;
};

Stream& existing(Edit<Stream>& stream) {
  if (stream) return *stream;
  throw CommandError(
      "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to use the MKSTREAM "
      "option to create an empty stream automatically.");
}

void create(Call& c) {
  const PositionRequest request(c, /*may_make_stream=*/true);
  auto stream = c.db.edit<Stream>(request.key);
  if (!request.make_stream) existing(stream);
  constexpr size_t kMaxOptionWords = 3;  // MKSTREAM ENTRIESREAD count
  if (request.option_words > kMaxOptionWords) throw_bad_subcommand_syntax(c);
  const StreamId id = request.id == "$" ? stream->history().last_id : to_stream_id(request.id);
  if (stream->find_group(request.group) != nullptr) return c.fail("BUSYGROUP Consumer Group name already exists");
  const bool is_new = !stream;
  stream->add_group(request.group, request.position_at(id, *stream));
  if (is_new) {
    stream.changed(event::kXgroupCreate);
  } else {
    stream.changed_unwatched(event::kXgroupCreate);
  }
  c.reply.ok();
}

void setid(Call& c) {
  const PositionRequest request(c, /*may_make_stream=*/false);
  auto stream = c.db.edit<Stream>(request.key);
  ConsumerGroup& group = group_of(existing(stream), request.key, request.group);
  constexpr size_t kMaxOptionWords = 2;  // ENTRIESREAD count
  if (request.option_words > kMaxOptionWords) throw_bad_subcommand_syntax(c);
  group.position =
      request.position_at(request.id == "$" ? stream->history().last_id : to_stream_bound(request.id), *stream);
  stream.changed_unwatched(event::kXgroupSetid);
  c.reply.ok();
}

void destroy(Call& c) {
  auto stream = c.db.edit<Stream>(c.args.next());
  const bool removed = existing(stream).remove_group(c.args.next());
  if (removed) {
    stream.changed_unwatched(event::kXgroupDestroy);
    c.keyspace.waiters.signal(c.db.index(), Type::kStream, stream.key());
  }
  c.reply.flag(removed);
}

void createconsumer(Call& c) {
  auto stream = c.db.edit<Stream>(c.args.next());
  ConsumerGroup& group = group_of(existing(stream), stream.key(), c.args.next());
  const Bytes name = c.args.next();
  const bool is_new = group.find_consumer(name) == nullptr;
  if (is_new) {
    group.add_consumer(name, c.now_ms());
    stream.changed_unwatched(event::kXgroupCreateconsumer);
  }
  c.reply.flag(is_new);
}

void delconsumer(Call& c) {
  auto stream = c.db.edit<Stream>(c.args.next());
  ConsumerGroup& group = group_of(existing(stream), stream.key(), c.args.next());
  Consumer* consumer = group.find_consumer(c.args.next());
  c.reply.count(consumer == nullptr ? 0 : consumer->pending_count());
  if (consumer == nullptr) return;
  group.remove_consumer(*consumer);
  stream.changed_unwatched(event::kXgroupDelconsumer);
}

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "xgroup|create", .run = create, .arity = -5, .flags = kWrite | kDenyOom, .keys = {key_at(2, kInserts)},
     .doc = {"key group (id | $) [MKSTREAM] [ENTRIESREAD count]", "Adds a group that will read what follows the id."}},
    {.name = "xgroup|setid", .run = setid, .arity = -5, .flags = kWrite, .keys = {key_at(2, kUpdates)},
     .doc = {"key group (id | $) [ENTRIESREAD count]", "Makes a group read on from another id."}},
    {.name = "xgroup|destroy", .run = destroy, .arity = 4, .flags = kWrite, .keys = {key_at(2, kDeletesFrom)},
     .doc = {"key group", "Removes a group, with its consumers and pending entries."}},
    {.name = "xgroup|createconsumer", .run = createconsumer, .arity = 5, .flags = kWrite | kDenyOom,
     .keys = {key_at(2, kInserts)}, .doc = {"key group consumer", "Adds a consumer to a group."}},
    {.name = "xgroup|delconsumer", .run = delconsumer, .arity = 5, .flags = kWrite, .keys = {key_at(2, kDeletesFrom)},
     .doc = {"key group consumer", "Removes a consumer, and returns how many entries were pending for it."}},
    {.name = "xgroup|help", .run = help, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "xgroup", .arity = -2, .doc = {"", "Manages a stream's consumer groups."}, .subcommands = kSubcommands},
};
// clang-format on

}  // namespace

CommandFamily stream_group_commands() { return {"stream", kCommands}; }

}  // namespace sardine
