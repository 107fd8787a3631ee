#pragma once

#include "base/stream_id.h"

namespace sardine {

// Records how far a consumer group has read.
struct ReadPosition {
  static constexpr int64_t kUnknown = -1;

  StreamId last_id;
  int64_t entries_read = kUnknown;  // How many entries were ever added up to that id.
};

// Works out how many entries a group has read, and has yet to read. Deleting from the middle of a stream can make these
// counts unknowable.
struct StreamSummary : StreamHistory {
  // Returns how many entries were ever added up to and including the id, or ReadPosition::kUnknown.
  int64_t entries_up_to(StreamId id) const;
  // Returns how many entries the group at this position has yet to read, or nothing if that cannot be known.
  std::optional<int64_t> lag_of(const ReadPosition& position) const;
  // Moves the position on to the stream's next entry, whose id must be `id`.
  void advance(ReadPosition& position, StreamId id) const;

  size_t size = 0;
  StreamId first_id;  // 0-0 in an empty stream.

 private:
  // Returns whether an entry with this id or a later one may have been deleted from the middle of the stream.
  bool may_have_deletions_from(StreamId id) const;
};

}  // namespace sardine
