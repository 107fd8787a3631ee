#pragma once

#include <string>

#include "rdb/value_reader.h"
#include "types/stream/stream.h"

namespace sardine {

// Builds a stream from the parts that a dump's reader finds. It is the base class of ValueBuilder. Parts that
// contradict each other throw rdb::Error.
class StreamBuilder : public rdb::ValueSink {
 public:
  void stream_entry(StreamId id, std::span<const Bytes> fields) final;
  void stream_history(const StreamHistory& history) final;
  void stream_group(Bytes name, StreamId last_id, std::optional<int64_t> entries_read) final;
  void stream_consumer(Bytes name, int64_t seen_ms, int64_t active_ms) final;
  void stream_pending(StreamId id, int64_t delivery_ms, uint64_t deliveries) final;
  void stream_owned(StreamId id) final;
  void stream_released(StreamId id) final;
  void stream_window(IdempotenceWindow window) final;
  void stream_idempotent_id(Bytes producer, Bytes name, StreamId id) final;
  void stream_idempotence_counts(uint64_t added, uint64_t duplicates) final;

 private:
  // Returns the stream that is being built. The handle is good until note_progress() is called.
  virtual Stream& stream() = 0;
  // Counts the work of adding one part of this size. It may pause for housekeeping, which moves blocks.
  virtual void note_progress(size_t bytes) = 0;

  // Assigns a pending entry that has no owner yet to the consumer with this number, or to Pending::kReleased.
  void give_to(uint32_t consumer, StreamId id);
  ConsumerGroup& group() { return *stream().find_group(group_name_); }

  // This names the group that is being built. Blocks move between calls, so the group is found anew each time.
  std::string group_name_;
  // This is the number of the consumer that was added last.
  uint32_t consumer_ = 0;
};

}  // namespace sardine
