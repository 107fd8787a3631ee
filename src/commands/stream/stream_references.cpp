#include "commands/stream/stream_references.h"

namespace sardine {
namespace {

// XDELEX and XACKDEL reply with one of these codes for each id.
constexpr int kNotFound = -1;
constexpr int kDeleted = 1;
constexpr int kStillReferred = 2;

// Returns the highest id that every group has been given.
StreamId last_read_by_all(const Stream& stream) {
  StreamId last = StreamId::max();
  stream.groups().for_each([&](Bytes, const ConsumerGroup& group) { last = std::min(last, group.position.last_id); });
  return last;
}

bool is_referred_to(const Stream& stream, StreamId id) {
  bool is_referred = false;
  stream.groups().for_each([&](Bytes, const ConsumerGroup& group) {
    is_referred = is_referred || id > group.position.last_id || group.find_pending(id);
  });
  return is_referred;
}

// Acknowledges the entry in every group, and returns whether any group had it pending.
bool acknowledge_everywhere(Call& c, Edit<Stream>& stream, StreamId id) {
  bool was_pending = false;
  stream->groups().for_each([&](Bytes name, const ConsumerGroup& group) {
    if (!group.find_pending(id)) return;
    stream->find_group(name)->acknowledge(id);
    c.effect({"XACK", stream.key(), name, StreamIdText(id).view()});
    was_pending = true;
  });
  return was_pending;
}

// Parses "[KEEPREF | DELREF | ACKED] IDS count id...".
struct DeletionRequest {
  explicit DeletionRequest(Args& args) {
    std::optional<References> given;
    while (!args.empty()) {
      if (take_references(args, given)) continue;
      if (!args.take("ids", 1)) throw_syntax_error();
      const int64_t count = args.next_integer_in(1, INT64_MAX, "ERR Number of IDs must be a positive integer");
      if (std::cmp_greater(count, args.size())) {
        throw CommandError("ERR The `numids` parameter must match the number of arguments");
      }
      ids = args.next(static_cast<size_t>(count));
    }
    if (ids.empty()) throw CommandError("ERR IDS option is required");
    references = given.value_or(References::kKeep);
  }

  Words ids;
  References references;
};

// Deletes entries one by one. The effects are XACK and XDEL, which any replica knows.
class Deletion {
 public:
  Deletion(Call& c, Edit<Stream>& stream, References references) : c_(c), stream_(stream), references_(references) {}

  void note_acknowledged() { ++other_changes_; }

  int remove(StreamId id) {
    if (references_ == References::kRespect && is_referred_to(*stream_, id)) return kStillReferred;
    if (references_ == References::kDelete && acknowledge_everywhere(c_, stream_, id)) ++other_changes_;
    if (!stream_->erase(id)) return kNotFound;
    c_.effect({"XDEL", stream_.key(), StreamIdText(id).view()});
    ++deleted_;
    return kDeleted;
  }

  void finish() {
    if (other_changes_ > 0) stream_.changed_unwatched(event::kUnpublished, other_changes_);
    if (deleted_ > 0) stream_.changed(event::kXdel, deleted_);
  }

 private:
  Call& c_;
  Edit<Stream>& stream_;
  References references_;
  size_t deleted_ = 0;
  size_t other_changes_ = 0;
};

void reply_none_found(Call& c, size_t count) {
  c.reply.array(count);
  for (; count > 0; --count) c.reply.integer(kNotFound);
}

}  // namespace

bool take_references(Args& args, std::optional<References>& references) {
  if (references) return false;
  if (args.take("keepref")) {
    references = References::kKeep;
  } else if (args.take("delref")) {
    references = References::kDelete;
  } else if (args.take("acked")) {
    references = References::kRespect;
  }
  return references.has_value();
}

size_t trim_stream(Call& c, Edit<Stream>& stream, const StreamTrim& trim, References references) {
  size_t removed = 0;
  StreamId last_removed;
  if (references == References::kKeep || stream->groups().empty()) {
    removed = stream->trim(trim);
  } else if (references == References::kDelete) {
    removed = stream->trim_each(trim, StreamId::max(), [&](StreamId id) {
      acknowledge_everywhere(c, stream, id);
      return true;
    });
  } else {
    removed = stream->trim_each(trim, last_read_by_all(*stream), [&](StreamId id) {
      if (is_referred_to(*stream, id)) return false;
      last_removed = id;
      return true;
    });
  }
  if (removed == 0) return 0;
  stream.changed(event::kXtrim, removed);

  const bool has_left_a_gap = stream->size() > 0 && stream->summary().first_id < last_removed;
  if (!has_left_a_gap) {
    c.effect({"XTRIM", stream.key(), "MAXLEN", "=", NumberText(static_cast<int64_t>(stream->size())).view()});
  } else if (const auto bound = last_removed.next()) {
    c.effect({"XTRIM", stream.key(), "MINID", "=", StreamIdText(*bound).view(), "ACKED"});
  } else {
    c.effect({"XTRIM", stream.key(), "MAXLEN", "=", "0", "ACKED"});
  }
  if (has_left_a_gap) ++c.keyspace.effects.newer_stream_writes;
  return removed;
}

void xdelex(Call& c) {
  auto stream = c.db.edit<Stream>(c.args.next());
  const DeletionRequest request(c.args);
  if (!stream) return reply_none_found(c, request.ids.size());
  const std::vector<StreamId> ids = to_stream_ids(request.ids);
  Deletion deletion(c, stream, request.references);
  c.reply.array(ids.size());
  for (const StreamId id : ids) c.reply.integer(deletion.remove(id));
  deletion.finish();
}

void xackdel(Call& c) {
  auto stream = c.db.edit<Stream>(c.args.next());
  const Bytes group_name = c.args.next();
  const DeletionRequest request(c.args);
  ConsumerGroup* group = stream->find_group(group_name);
  if (group == nullptr) return reply_none_found(c, request.ids.size());
  const std::vector<StreamId> ids = to_stream_ids(request.ids);
  Deletion deletion(c, stream, request.references);
  c.reply.array(ids.size());
  for (const StreamId id : ids) {
    if (!group->acknowledge(id)) {
      c.reply.integer(kNotFound);
      continue;
    }
    c.effect({"XACK", stream.key(), group_name, StreamIdText(id).view()});
    deletion.note_acknowledged();
    // An entry that was pending counts as deleted, even if it had gone before.
    c.reply.integer(deletion.remove(id) == kStillReferred ? kStillReferred : kDeleted);
  }
  deletion.finish();
}

}  // namespace sardine
