// These helpers parse the arguments of the stream commands, and write their errors and replies. An id here is that of a
// stream's entry.
#pragma once

#include <algorithm>

#include "engine/call.h"
#include "types/stream/stream.h"

namespace sardine {

// Parses "ms-seq", or "ms" alone, which gets `missing_seq` as its sequence number. Returns nullopt if it is invalid.
std::optional<StreamId> parse_stream_id(Bytes word, uint64_t missing_seq = 0);
// These functions parse ids as parse_stream_id() does, but throw CommandError for an invalid one.
StreamId to_stream_id(Bytes word, uint64_t missing_seq = 0);
std::vector<StreamId> to_stream_ids(Words words);
// Parses an id, or "-" or "+" for the lowest or highest id. Throws CommandError for anything else.
StreamId to_stream_bound(Bytes word, uint64_t missing_seq = 0);
// These functions parse one end of a range, and return the first or last id that it includes. They accept what
// to_stream_bound() does, and also "(" before an id that is excluded. They throw CommandError for anything else.
StreamId to_range_start(Bytes word);
StreamId to_range_end(Bytes word);

// Converts a COUNT argument to a limit. Anything below 1 means no limit.
inline size_t count_or_all(int64_t count) { return count > 0 ? static_cast<size_t>(count) : SIZE_MAX; }

// Returns the time since `since_ms`. It is never negative, although a dump or a clock that was set back may give a time
// in the future.
inline int64_t elapsed_ms(const Call& c, int64_t since_ms) {
  return c.now_ms() - std::clamp<int64_t>(since_ms, 0, c.now_ms());
}

// Returns whether a pending entry has been idle for at least `min_idle_ms`. An entry released by XNACK always has.
inline bool has_idled(const Call& c, const Pending& pending, int64_t min_idle_ms) {
  return min_idle_ms <= 0 || pending.is_released() || elapsed_ms(c, pending.delivery_ms) >= min_idle_ms;
}

// A delivery count stops at this value, which XNACK FATAL uses to mark an entry as permanently failed.
inline constexpr uint64_t kMaxDeliveries = INT64_MAX;
inline uint64_t one_more_delivery(uint64_t deliveries) {
  return deliveries < kMaxDeliveries ? deliveries + 1 : deliveries;
}

// Throws the error for a subcommand with wrong arguments, which points to HELP.
[[noreturn]] void throw_bad_subcommand_syntax(const Call& c);
// These functions return the named group, or throw a NOGROUP error. Redis words that error in two ways. The first
// function says that the key or the group is missing, and appends `context`. The second blames only the group.
ConsumerGroup& key_and_group(const Stream& stream, Bytes key, Bytes group, Bytes context = {});
ConsumerGroup& group_of(const Stream& stream, Bytes key, Bytes group);

inline void reply_id(resp::Writer& reply, StreamId id) { reply.bulk(StreamIdText(id).view()); }
// Replies with a flat array of the entry's field names and values.
void reply_fields(resp::Writer& reply, const StreamEntry& entry);
// Replies with an array of the id and the entry's fields.
void reply_entry(resp::Writer& reply, StreamId id, const StreamEntry& entry);
// Replies with an array of the first `count` entries in the range, or all of them if there are fewer. `count` must be
// above 0.
void reply_entries(resp::Writer& reply, const Stream& stream, const StreamRange& range, size_t count);

}  // namespace sardine
