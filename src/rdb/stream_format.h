// A stream in a dump. A number is a length unless its size is given, an id is two of them, and a raw id is 16 bytes.
//
//   stream:     count, node*, size, last id, (19) first id, highest deleted id, entries added,
//               count, group*, (26) producers
//
//   node:       a string of the raw base id, and a string of a listpack:
//               live entries, deleted entries, count, the base's names, 0, entry*
//
//   entry:      flags, ms and seq less the base's, the values or else a count and the pairs, its number of elements
//
//   group:      name, last id, (19) entries read, count, pending*, count, consumer*, (27) count, released raw id*
//
//   pending:    raw id, delivery time (8), deliveries
//
//   consumer:   name, seen time (8), (21) active time (8), count, raw id*
//
//   producers:  seconds, size, count, (name, count, (text, id)*)*, ids added, duplicates
//
// The numbers in brackets are the first ValueType to have that part.
#pragma once

#include "base/stream_id.h"

namespace sardine::rdb {

inline constexpr int64_t kEntryIsDeleted = 1;
inline constexpr int64_t kEntryHasBaseNames = 2;

// Before a key of type 19, this auxiliary field has the active time of each consumer in turn, in 8 bytes. Other servers
// skip it, so the dump need not have a version that Redis 7.0 would refuse.
inline constexpr Bytes kActiveTimesNote = "sardine-active-times";

using RawStreamId = std::array<uint64_t, 2>;

inline RawStreamId to_raw(StreamId id) { return {__builtin_bswap64(id.ms), __builtin_bswap64(id.seq)}; }
inline StreamId from_raw(RawStreamId raw) { return {__builtin_bswap64(raw[0]), __builtin_bswap64(raw[1])}; }

}  // namespace sardine::rdb
