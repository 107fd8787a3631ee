// This is the layout of a stream in a dump. A number is encoded as a length unless its size is given, an id is an
// entry's id as two such numbers, and a raw id is one in 16 bytes. A node's base is the entry with which it began.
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
// A star means as many as the count before it says, or for entries, as many as the node has. A number in brackets
// before a part is the first ValueType to have it, and "(8)" after a part is its size in bytes. An entry holds only
// values if its field names are the base's, and otherwise a count and pairs of name and value. "Seconds" and "size"
// limit how long and how many idempotent ids are remembered, and "text" is such an id as its producer gave it.
#pragma once

#include "base/stream_id.h"

namespace sardine::rdb {

inline constexpr int64_t kEntryIsDeleted = 1;
inline constexpr int64_t kEntryHasBaseNames = 2;

// Before a key of type 19, this auxiliary field has the active time of each consumer in turn, in 8 bytes. Other servers
// skip it, so the dump need not have a version that Redis 7.0 would refuse.
inline constexpr Bytes kActiveTimesNote = "sardine-active-times";

// A raw id is the two halves of an id, each big-endian.
using RawStreamId = std::array<uint64_t, 2>;

inline RawStreamId to_raw(StreamId id) { return {__builtin_bswap64(id.ms), __builtin_bswap64(id.seq)}; }
inline StreamId from_raw(RawStreamId raw) { return {__builtin_bswap64(raw[0]), __builtin_bswap64(raw[1])}; }

}  // namespace sardine::rdb
