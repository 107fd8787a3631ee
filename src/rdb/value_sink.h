#pragma once

#include <optional>
#include <span>

#include "base/bytes.h"
#include "base/stream_id.h"

namespace sardine::rdb {

// Receives the parts of one value, whatever its encoding. The views are good only during the call, which may throw.
// This base class ignores the parts.
class ValueSink {
 public:
  static constexpr int64_t kPermanent = -1;  // The deadline of a key or field that has none.

  virtual ~ValueSink() = default;

  // A string comes in one or more pieces. All but the last are Input::kPieceBytes long.
  virtual void string_piece(Bytes /*piece*/) {}
  virtual void field(Bytes /*name*/, Bytes /*value*/, int64_t /*deadline*/) {}
  virtual void list_element(Bytes /*text*/) {}
  virtual void set_member(Bytes /*member*/) {}
  virtual void scored_member(Bytes /*member*/, double /*score*/) {}

  // A stream's entries come in order, as names and values in turn, and then its history: its last and highest deleted
  // entry ids, and how many entries were ever added. Each group is followed by its pending entries in order, and then
  // by its consumers, each with the ids of the entries that it owns. Old dumps do not say how many entries a group has
  // read.
  virtual void stream_entry(StreamId /*id*/, std::span<const Bytes> /*fields*/) {}
  virtual void stream_history(const StreamHistory& /*history*/) {}
  virtual void stream_group(Bytes /*name*/, StreamId /*last_id*/, std::optional<int64_t> /*entries_read*/) {}
  virtual void stream_consumer(Bytes /*name*/, int64_t /*seen_ms*/, int64_t /*active_ms*/) {}
  virtual void stream_pending(StreamId /*id*/, int64_t /*delivery_ms*/, uint64_t /*deliveries*/) {}
  virtual void stream_owned(StreamId /*id*/) {}
  // In newer dumps, a group ends with its released entries, which are those that XNACK has given back, and the stream
  // with what makes XADD idempotent.
  virtual void stream_released(StreamId /*id*/) {}
  virtual void stream_window(IdempotenceWindow /*window*/) {}
  virtual void stream_idempotent_id(Bytes /*producer*/, Bytes /*name*/, StreamId /*id*/) {}
  virtual void stream_idempotence_counts(uint64_t /*added*/, uint64_t /*duplicates*/) {}

  // This is called for a value of a type that Sardine lacks, with the name that TYPE gives it. Returns true to have the
  // value skipped, and false to make it an error.
  virtual bool skips_foreign(Bytes /*type_name*/) { return false; }
};

// Passes over a value of any type, foreign ones included.
class IgnoredValue final : public ValueSink {
  bool skips_foreign(Bytes /*type_name*/) override { return true; }
};

}  // namespace sardine::rdb
