#include "types/stream/stream_summary.h"

namespace sardine {
namespace {

constexpr int64_t kUnknown = ReadPosition::kUnknown;

}  // namespace

bool StreamSummary::may_have_deletions_from(StreamId id) const {
  return size > 0 && max_deleted_id != StreamId() && max_deleted_id >= first_id && max_deleted_id >= id;
}

int64_t StreamSummary::entries_up_to(StreamId id) const {
  if (entries_added == 0) return 0;
  if (id > last_id) return kUnknown;
  if (id == last_id || size == 0) return static_cast<int64_t>(entries_added);
  if (id > first_id || may_have_deletions_from(first_id)) return kUnknown;
  return static_cast<int64_t>(entries_added - size + (id == first_id ? 1 : 0));
}

std::optional<int64_t> StreamSummary::lag_of(const ReadPosition& position) const {
  if (entries_added == 0 || size == 0) return 0;
  if (position.last_id < first_id && max_deleted_id < first_id) return static_cast<int64_t>(size);
  const bool is_counted = position.entries_read != kUnknown && !may_have_deletions_from(position.last_id);
  const int64_t read = is_counted ? position.entries_read : entries_up_to(position.last_id);
  if (read == kUnknown) return std::nullopt;
  return static_cast<int64_t>(entries_added - static_cast<uint64_t>(read));
}

void StreamSummary::advance(ReadPosition& position, StreamId id) const {
  if (position.entries_read != kUnknown && position.last_id >= first_id && !may_have_deletions_from(position.last_id)) {
    if (position.entries_read < INT64_MAX) ++position.entries_read;
  } else if (entries_added > 0) {
    position.entries_read = entries_up_to(id);
  }
  position.last_id = id;
}

}  // namespace sardine
