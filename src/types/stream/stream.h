// A stream with no groups, no producers and at most one node is a payload:
//
//   lead::kStream, varint size, IdRun, the step from its last id to the stream's, the step from 0-0 to the highest
//   deleted id, varint entries added, NodeGauge
//
// Any other is a LargeStream. The values in the runs are the cells of StreamEntry.
#pragma once

#include "types/stream/large_stream.h"
#include "types/stream/stream_entry.h"

namespace sardine {

// Takes entries off the front while there are too many or they are too old.
struct StreamTrim {
  uint64_t max_size = UINT64_MAX;
  StreamId min_id;
  bool whole_nodes = false;
  uint64_t max_removed = UINT64_MAX;  // Only with whole nodes.
};

// Entries in the order of their ids, and the consumer groups that read them. Unlike the other collections, a stream
// stays present when it is empty.
class Stream : public Value {
 public:
  using Value::Value;
  // Returns whether to go on. It may change the stream's groups, but not its entries.
  using Visitor = FunctionRef<bool(StreamId id, const StreamEntry& entry)>;
  static bool accepts(Type type) { return type == Type::kStream; }

  size_t size() const { return is_object() ? large().entries.size() : lone_run().size(); }
  size_t node_count() const { return is_object() ? large().entries.run_count() : std::min<size_t>(size(), 1); }
  StreamHistory history() const { return header().history; }
  StreamSummary summary() const;
  // 0-0 if there are no entries.
  StreamId last_entry_id() const { return run_near(StreamId::max()).last_id(); }

  // Entries that Redis would keep in one listpack.
  struct Node {
    StreamRange ids;
    size_t size;
  };
  // The range must have an entry.
  Node first_node_in(const StreamRange& range) const;

  std::optional<StreamEntry> find(StreamId id) const;
  void for_each(const StreamRange& range, Visitor visit) const;

  // These make the stream present. The last id must not be below any entry's.
  void set_history(const StreamHistory& history);
  // `fields` are names and values in turn, at least one of each. The id must be above the last.
  void append(StreamId id, std::span<const Bytes> fields);

  bool erase(StreamId id);
  // Returns how many entries went.
  size_t trim(const StreamTrim& trim);
  // The same, but entry by entry, up to the first one after `last`. `takes` says whether each goes, and may change the
  // groups. As in Redis, it ends with the first node that the trim would not take whole.
  size_t trim_each(const StreamTrim& trim, StreamId last, FunctionRef<bool(StreamId)> takes);

  // A copy that is good until a group is added or removed.
  stream::Groups groups() const { return is_object() ? large().groups : stream::Groups(*storage_); }
  ConsumerGroup* find_group(Bytes name) const;
  // The name must be new. It makes the stream present.
  ConsumerGroup& add_group(Bytes name, const ReadPosition& position);
  bool remove_group(Bytes name);

  // Null until the stream has had a producer, or a window of its own for them.
  const stream::Producers* producers() const;
  IdempotenceWindow idempotence_window() const {
    return producers() != nullptr ? producers()->window() : stream::Producers::usual_window(*storage_);
  }
  // Whether it has released entries or producers that matter, for which only Redis 8.8's dumps have a place.
  bool has_newer_state(int64_t now_ms) const;
  // It makes the stream present.
  stream::Producers& edit_producers();

  void discard();
  Cell duplicate() const;
  bool recode();
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const { return "stream"; }

 private:
  const stream::LargeStream& large() const { return object<stream::LargeStream>(); }
  stream::LargeStream& edit_large() { return edit_object<stream::LargeStream>(); }
  stream::EntryKeeper keeper() const { return stream::EntryKeeper(*storage_, key_); }
  stream::IdRun lone_run() const {
    return *this ? stream::IdRun(ByteReader(payload().substr(1)).sized()) : stream::IdRun();
  }
  stream::IdRun run_near(StreamId id) const { return is_object() ? large().entries.run_near(id) : lone_run(); }
  stream::Header header() const;

  void pack(Cell& cell, const stream::Header& header, Bytes run) const;
  // Sets the header, and puts `run` in place of the one near the id.
  void store(const stream::Header& header, StreamId near, Bytes run);
  size_t trim_whole_nodes(const StreamTrim& trim);
  void become_large();
  void shrink_if_small();
};

}  // namespace sardine
