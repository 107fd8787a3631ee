#pragma once

#include <deque>
#include <optional>
#include <string>

#include "persist/string_writer.h"
#include "rdb/output.h"
#include "types/stream/stream.h"

namespace sardine {

// The part of ValueWriter that writes a stream. rdb/stream_format.h has the bytes.
class StreamWriter {
 public:
  StreamWriter(const Stream& stream, int version) : stream_(stream), version_(version) {}

  static rdb::ValueType type_in(int version) {
    if (is_newest(version)) return rdb::ValueType::kStreamWithReleasedEntries;
    return version >= rdb::kActiveTimeVersion ? rdb::ValueType::kStreamWithActiveTimes
                                              : rdb::ValueType::kStreamWithCounts;
  }

  // As ValueWriter's.
  bool write_some_notes(rdb::Output& out, ByteBudget& budget);
  bool write_some(rdb::Output& out, ByteBudget& budget);

  // A node's long values are left out of its listpack, and written from the store when their turn comes.
  struct Gap {
    size_t offset;
    StringWriter text;
  };

 private:
  enum class Part : uint8_t {
    kCountingConsumers,
    kActiveTimes,
    kStart,
    kNodes,
    kGaps,
    kGroup,
    kGroupPending,
    kConsumer,
    kConsumerPending,
    kReleased,
    kProducer,
    kIdempotentIds,
    kEnd
  };

  static bool is_newest(int version) { return version == rdb::kReleasedEntryVersion; }
  bool has_active_times() const { return version_ >= rdb::kActiveTimeVersion; }
  const ConsumerGroup& group() const { return stream_.groups().view(stream_.groups().block_at(group_)); }
  const Consumer& consumer() const { return group().consumers().view(group().consumers().block_at(consumer_)); }

  void write_note_part(rdb::Output& out);
  void write_part(rdb::Output& out, ByteBudget& budget);
  void write_node(rdb::Output& out, ByteBudget& budget);
  void write_up_to_gap(rdb::Output& out, ByteBudget& budget);
  void write_history(rdb::Output& out);
  void write_group(rdb::Output& out);
  void write_consumer(rdb::Output& out);
  void write_pending(rdb::Output& out, ByteBudget& budget);
  void write_released(rdb::Output& out, ByteBudget& budget);
  void write_window(rdb::Output& out);
  void write_producer(rdb::Output& out);
  void write_idempotent_id(rdb::Output& out, ByteBudget& budget);
  void begin_list(Part part, size_t count, rdb::Output& out);

  Stream stream_;
  int version_;
  Part part_ = Part::kCountingConsumers;
  // What remains of the nodes or the pending entries at hand.
  StreamRange rest_;
  size_t left_ = 0;
  // These are ranks.
  size_t group_ = 0;
  size_t consumer_ = 0;
  size_t producer_ = 0;
  uint64_t last_turn_ = 0;  // Of the released entry that was written last.

  std::string listpack_;
  size_t listpack_written_ = 0;
  std::deque<Gap> gaps_;
};

}  // namespace sardine
