#include "commands/stream/stream_words.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>

#include "commands/common/string_reply.h"

namespace sardine {
namespace {

constexpr size_t kMaxIdChars = 127;

// Parses one half of an id. As in Redis, this is looser than an integer: it may have leading zeros, spaces or a plus.
std::optional<uint64_t> parse_id_part(Bytes text) {
  if (const auto number = parse_integer(text)) return *number < 0 ? std::nullopt : std::optional<uint64_t>(*number);
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const uint64_t number = std::strtoull(terminated.c_str(), &end, 10);
  if (errno != 0 || text.empty() || *end != '\0') return std::nullopt;
  return number;
}

bool is_exclusive(Bytes word) { return word.size() > 1 && word[0] == '('; }

}  // namespace

std::optional<StreamId> parse_stream_id(Bytes word, uint64_t missing_seq) {
  if (word.size() > kMaxIdChars) return std::nullopt;
  word = word.substr(0, word.find('\0'));
  const size_t dash = word.find('-');
  const auto ms = parse_id_part(word.substr(0, dash));
  const auto seq = dash == Bytes::npos ? missing_seq : parse_id_part(word.substr(dash + 1));
  return ms && seq ? std::optional(StreamId{*ms, *seq}) : std::nullopt;
}

StreamId to_stream_id(Bytes word, uint64_t missing_seq) {
  const auto id = parse_stream_id(word, missing_seq);
  if (!id) throw CommandError("ERR Invalid stream ID specified as stream command argument");
  return *id;
}

std::vector<StreamId> to_stream_ids(Words words) {
  std::vector<StreamId> ids;
  ids.reserve(words.size());
  for (const Bytes word : words) ids.push_back(to_stream_id(word));
  return ids;
}

StreamId to_stream_bound(Bytes word, uint64_t missing_seq) {
  if (word == "-") return {};
  return word == "+" ? StreamId::max() : to_stream_id(word, missing_seq);
}

StreamId to_range_start(Bytes word) {
  const auto id = is_exclusive(word) ? to_stream_id(word.substr(1)).next() : to_stream_bound(word);
  if (!id) throw CommandError("ERR invalid start ID for the interval");
  return *id;
}

StreamId to_range_end(Bytes word) {
  const auto id =
      is_exclusive(word) ? to_stream_id(word.substr(1), UINT64_MAX).previous() : to_stream_bound(word, UINT64_MAX);
  if (!id) throw CommandError("ERR invalid end ID for the interval");
  return *id;
}

void throw_bad_subcommand_syntax(const Call& c) {
  const std::string name = uppercase(c.command.name);
  const size_t bar = name.find('|');
  throw CommandError(fmt::format("ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.",
                                 name.substr(bar + 1), name.substr(0, bar)));
}

ConsumerGroup& key_and_group(const Stream& stream, Bytes key, Bytes group, Bytes context) {
  if (ConsumerGroup* found = stream.find_group(group)) return *found;
  throw CommandError(
      fmt::format("NOGROUP No such key '{}' or consumer group '{}'{}", quotable(key), quotable(group), context));
}

ConsumerGroup& group_of(const Stream& stream, Bytes key, Bytes group) {
  if (ConsumerGroup* found = stream.find_group(group)) return *found;
  throw CommandError(
      fmt::format("NOGROUP No such consumer group '{}' for key name '{}'", quotable(group), quotable(key)));
}

void reply_entry(resp::Writer& reply, StreamId id, const StreamEntry& entry) {
  reply.array(2);
  reply_id(reply, id);
  reply_fields(reply, entry);
}

void reply_fields(resp::Writer& reply, const StreamEntry& entry) {
  reply.array(2 * entry.size());
  entry.for_each([&](Bytes name, FieldValue value, Deadline) {
    reply.bulk(name);
    reply_text(reply, value);
  });
}

void reply_entries(resp::Writer& reply, const Stream& stream, const StreamRange& range, size_t count) {
  const size_t mark = reply.mark();
  size_t written = 0;
  stream.for_each(range, [&](StreamId id, const StreamEntry& entry) {
    reply_entry(reply, id, entry);
    return ++written < count;
  });
  reply.array_at(mark, written);
}

}  // namespace sardine
