#pragma once

#include <deque>
#include <optional>
#include <string>

#include "persist/string_writer.h"
#include "rdb/output.h"
#include "types/stream/stream.h"

namespace sardine {

// Writes a stream for ValueWriter, a part at a time. rdb/stream_format.h describes the bytes.
class StreamWriter {
 public:
  StreamWriter(const Stream& stream, int version) : stream_(stream), version_(version) {}

  // Returns the type that a stream has in a dump of this version.
  static rdb::ValueType type_in(int version) {
    if (is_newest(version)) return rdb::ValueType::kStreamWithReleasedEntries;
    return version >= rdb::kActiveTimeVersion ? rdb::ValueType::kStreamWithActiveTimes
                                              : rdb::ValueType::kStreamWithCounts;
  }

  // These write until the budget is spent, and return whether more remains. The first writes the auxiliary field that
  // goes before the key, if the dump's version has no other place for consumers' active times. The second writes the
  // value.
  bool write_some_notes(rdb::Output& out, ByteBudget& budget);
  bool write_some(rdb::Output& out, ByteBudget& budget);

  // A node's long values are left out of its listpack, and written from the store when their turn comes. This is one
  // such value, with the offset in the listpack at which it belongs.
  struct DeferredValue {
    size_t offset;
    StringWriter text;
  };

 private:
  // Says what is to be written next. The first two make up the auxiliary field of active times.
  enum class Part : uint8_t {
    kCountingConsumers,
    kActiveTimes,
    kStart,
    kNodes,
    kDeferredValues,
    kGroup,
    kGroupPending,
    kConsumer,
    kConsumerPending,
    kReleased,
    kProducer,
    kIdempotentIds,
    kEnd
  };

  // Returns whether this version has the newest stream type, with released entries and producers.
  static bool is_newest(int version) { return version == rdb::kReleasedEntryVersion; }
  bool has_active_times() const { return version_ >= rdb::kActiveTimeVersion; }
  const ConsumerGroup& group() const { return stream_.groups().view(stream_.groups().block_at(group_)); }
  const Consumer& consumer() const { return group().consumers().view(group().consumers().block_at(consumer_)); }

  // Takes one step in the auxiliary field of active times: it counts a group's consumers, or writes one time.
  void write_note_part(rdb::Output& out);
  // Writes the next piece of the value, as `part_` says.
  void write_part(rdb::Output& out, ByteBudget& budget);
  void write_node(rdb::Output& out, ByteBudget& budget);
  // Writes the listpack up to its next deferred value and then some of that value, or the rest if none is left.
  void write_up_to_deferred(rdb::Output& out, ByteBudget& budget);
  // Writes what follows the nodes: the stream's size, its last, first and highest deleted entry ids, the count of
  // entries ever added, and the count of groups.
  void write_history(rdb::Output& out);
  void write_group(rdb::Output& out);
  void write_consumer(rdb::Output& out);
  void write_pending(rdb::Output& out, ByteBudget& budget);
  // Writes the ids of the group's released entries, which are the pending entries that XNACK has given back.
  void write_released(rdb::Output& out, ByteBudget& budget);
  // Writes how long and how many of XADD's idempotent ids are remembered, and then the count of producers.
  void write_window(rdb::Output& out);
  void write_producer(rdb::Output& out);
  // Writes the next name that the current producer gave to an entry, and that entry's id.
  void write_idempotent_id(rdb::Output& out, ByteBudget& budget);
  // Writes a list's count, and makes its items the next part to write.
  void begin_list(Part part, size_t count, rdb::Output& out);

  Stream stream_;
  int version_;
  Part part_ = Part::kCountingConsumers;
  // These describe what remains of the list that is being written, such as the nodes or the pending entries.
  StreamRange rest_;
  size_t left_ = 0;
  // These are the indexes of the group, the consumer and the producer that are being written.
  size_t group_ = 0;
  size_t consumer_ = 0;
  size_t producer_ = 0;
  uint64_t last_turn_ = 0;  // The last written entry's place in the order of release.

  // These are the listpack of a node with deferred values, how much of it has been written, and the values that remain.
  std::string listpack_;
  size_t listpack_written_ = 0;
  std::deque<DeferredValue> deferred_;
};

}  // namespace sardine
