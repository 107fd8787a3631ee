// Records the parts of a value that is read in pages, so that they can be gone through again. Each part is a tag and
// then its operands, which are spelled as a dump's lengths and strings are. Unlike a dump, it needs no counts ahead.
#pragma once

#include "rdb/output.h"
#include "transfer/value.h"

namespace sardine::transfer {

class PartRecorder final : public rdb::ValueSink, rdb::Output {
 public:
  PartRecorder() : Output(false) {}

  void string_piece(Bytes piece) override;
  void field(Bytes name, Bytes value, int64_t deadline) override;
  void list_element(Bytes text) override;
  void set_member(Bytes member) override;
  void scored_member(Bytes member, double score) override;
  void stream_entry(StreamId id, std::span<const Bytes> fields) override;
  void stream_history(const StreamHistory& history) override;
  void stream_group(Bytes name, StreamId last_id, std::optional<int64_t> entries_read) override;
  void stream_consumer(Bytes name, int64_t seen_ms, int64_t active_ms) override;
  void stream_pending(StreamId id, int64_t delivery_ms, uint64_t deliveries) override;
  void stream_owned(StreamId id) override;
  void stream_released(StreamId id) override;

  // Returns what has been recorded, which is an absent value if there were no parts. Call it once.
  Value finish();

 private:
  void drain() override;
  void write_id(StreamId id);

  Value value_{Value::Form::kParts};
};

// Gives the sink the parts that were recorded.
void replay_parts(rdb::Input& input, rdb::ValueSink& sink);

}  // namespace sardine::transfer
