#pragma once

#include <string>

#include "rdb/value_reader.h"
#include "types/stream/stream.h"

namespace sardine {

// The part of ValueBuilder that packs streams.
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
  // The handle is good until note_progress().
  virtual Stream& stream() = 0;
  virtual void note_progress(size_t bytes) = 0;

  void give_to(uint32_t consumer, StreamId id);
  ConsumerGroup& group() { return *stream().find_group(group_name_); }

  // Blocks move between calls, so the group is found anew each time.
  std::string group_name_;
  uint32_t consumer_ = 0;
};

}  // namespace sardine
