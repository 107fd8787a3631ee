// What the stream commands share: their arguments, errors and replies.
#pragma once

#include <algorithm>

#include "engine/call.h"
#include "types/stream/stream.h"

namespace sardine {

// "ms-seq", or "ms" with `missing_seq`.
std::optional<StreamId> parse_stream_id(Bytes word, uint64_t missing_seq = 0);
StreamId to_stream_id(Bytes word, uint64_t missing_seq = 0);
std::vector<StreamId> to_stream_ids(Words words);
// Also takes "-" and "+".
StreamId to_stream_bound(Bytes word, uint64_t missing_seq = 0);
// These also take "(" before an id that is left out.
StreamId to_range_start(Bytes word);
StreamId to_range_end(Bytes word);

// A COUNT, where anything below 1 means no limit.
inline size_t count_or_all(int64_t count) { return count > 0 ? static_cast<size_t>(count) : SIZE_MAX; }

// Never negative, though a dump or a clock that was set back may give a time in the future.
inline int64_t elapsed_ms(const Call& c, int64_t since_ms) {
  return c.now_ms() - std::clamp<int64_t>(since_ms, 0, c.now_ms());
}

inline bool has_idled(const Call& c, const Pending& pending, int64_t min_idle_ms) {
  return min_idle_ms <= 0 || pending.is_released() || elapsed_ms(c, pending.delivery_ms) >= min_idle_ms;
}

// The count stays at the most that it can be, which XNACK uses to mark an entry as hopeless.
inline constexpr uint64_t kMaxDeliveries = INT64_MAX;
inline uint64_t one_more_delivery(uint64_t deliveries) {
  return deliveries < kMaxDeliveries ? deliveries + 1 : deliveries;
}

[[noreturn]] void throw_bad_subcommand_syntax(const Call& c);
// Redis words its NOGROUP error in one way where the key may be missing too, and in another where it is not.
ConsumerGroup& key_and_group(const Stream& stream, Bytes key, Bytes group, Bytes context = {});
ConsumerGroup& group_of(const Stream& stream, Bytes key, Bytes group);

inline void reply_id(resp::Writer& reply, StreamId id) { reply.bulk(StreamIdText(id).view()); }
void reply_fields(resp::Writer& reply, const StreamEntry& entry);
void reply_entry(resp::Writer& reply, StreamId id, const StreamEntry& entry);
// An array of at most `count`.
void reply_entries(resp::Writer& reply, const Stream& stream, const StreamRange& range, size_t count);

}  // namespace sardine
