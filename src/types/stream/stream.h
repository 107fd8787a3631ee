// A small stream, which is one with no groups, no producers and at most one node, is stored as a payload of these
// parts:
//
//   lead::kStream
//   varint      the size of the leaf, in bytes
//   IdLeaf      the entries, each a StreamEntry cell under its id
//   step        the highest id ever added, coded as its distance from the leaf's last id (see id_leaf.h)
//   step        the highest id ever deleted, coded as its distance from 0-0
//   varint      the number of entries ever added
//   NodeGauge   how full the node is, which decides when a new node starts
//
// Any other stream is a LargeStream. A node is a group of entries that Redis would keep in one listpack, and each node
// is stored as one leaf.
#pragma once

#include "types/stream/large_stream.h"
#include "types/stream/stream_entry.h"

namespace sardine {

// Says how to trim a stream. Entries are removed from the front while there are more than `max_size`, or while their
// ids are below `min_id`.
struct StreamTrim {
  uint64_t max_size = UINT64_MAX;
  StreamId min_id;
  bool whole_nodes = false;
  uint64_t max_removed = UINT64_MAX;  // This applies only with `whole_nodes`.
};

// This is a handle on a stream: entries in the order of their ids, and the consumer groups that read them. Unlike the
// other collections, a stream stays present when it is empty.
class Stream : public Value {
 public:
  using Value::Value;
  // A Visitor returns whether to go on. It may change the stream's groups, but not its entries.
  using Visitor = FunctionRef<bool(StreamId id, const StreamEntry& entry)>;
  static bool accepts(Type type) { return type == Type::kStream; }

  size_t size() const { return is_object() ? large().entries.size() : lone_leaf().size(); }
  size_t node_count() const { return is_object() ? large().entries.leaf_count() : std::min<size_t>(size(), 1); }
  StreamHistory history() const { return header().history; }
  StreamSummary summary() const;
  // Returns the id of the last entry, or 0-0 if there are no entries.
  StreamId last_entry_id() const { return leaf_near(StreamId::max()).last_id(); }

  // Describes a group of entries that Redis would keep in one listpack.
  struct Node {
    StreamRange ids;
    size_t size;
  };
  // Returns the node that holds the first entry in the range. The range must contain an entry.
  Node first_node_in(const StreamRange& range) const;

  // Returns a handle for reading the entry with this id, if there is one. It is good until the entries change.
  std::optional<StreamEntry> find(StreamId id) const;
  void for_each(const StreamRange& range, Visitor visit) const;

  // Sets the history, and makes the stream present. The history's last id must not be below any entry's id.
  void set_history(const StreamHistory& history);
  // Adds an entry, and makes the stream present. `fields` are alternating names and values, with at least one pair. The
  // id must be above the stream's last id.
  void append(StreamId id, std::span<const Bytes> fields);

  // Deletes an entry, and returns whether it was there.
  bool erase(StreamId id);
  // Trims the stream, and returns the number of entries removed.
  size_t trim(const StreamTrim& trim);
  // Trims as trim() does, but lets the caller spare entries, as XTRIM's ACKED option needs. Returns the number removed.
  // `takes` is asked about each entry that `trim` covers, up to the id `last`. If it returns false, the entry stays and
  // trimming goes on with the next. It may change the groups. As in Redis, trimming ends with the first node that
  // `trim` covers only in part.
  size_t trim_each(const StreamTrim& trim, StreamId last, FunctionRef<bool(StreamId)> takes);

  // Returns a shallow copy of the map of groups. It is good until a group is added or removed.
  stream::Groups groups() const { return is_object() ? large().groups : stream::Groups(*storage_); }
  // Returns null if there is no such group. The pointer is good until the group is removed, or until blocks move
  // between commands.
  ConsumerGroup* find_group(Bytes name) const;
  // Adds a group, and makes the stream present. The name must be new.
  ConsumerGroup& add_group(Bytes name, const ReadPosition& position);
  // Removes a group, and returns whether it was there.
  bool remove_group(Bytes name);

  // Returns null until the stream has had a producer, or an idempotence window of its own.
  const stream::Producers* producers() const;
  IdempotenceWindow idempotence_window() const {
    return producers() != nullptr ? producers()->window() : stream::Producers::usual_window(*storage_);
  }
  // Returns whether the stream has state that only the dump format of Redis 8.8 can hold. That is a pending entry that
  // was given back with XNACK, an id remembered for XADD's IDMP option, or a setting made with XCFGSET.
  bool needs_redis_8_8_format(int64_t now_ms) const;
  // Returns the stream's Producers, creating that object if necessary. It makes the stream present.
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
  // Returns the only leaf of a stream that is stored as a payload.
  stream::IdLeaf lone_leaf() const {
    return *this ? stream::IdLeaf(ByteReader(payload().substr(1)).sized()) : stream::IdLeaf();
  }
  stream::IdLeaf leaf_near(StreamId id) const { return is_object() ? large().entries.leaf_near(id) : lone_leaf(); }
  stream::Header header() const;

  // Stores the header and the leaf in `cell`, as the payload that is drawn at the top of this file.
  void pack(Cell& cell, const stream::Header& header, Bytes leaf) const;
  // Sets the header, and replaces the leaf that leaf_near(near) returns with `leaf`.
  void store(const stream::Header& header, StreamId near, Bytes leaf);
  // Removes the nodes at the front that `trim` covers entirely, and returns the number of entries removed.
  size_t trim_whole_nodes(const StreamTrim& trim);
  void become_large();
  // Turns a LargeStream back into a payload if it has no groups, no producers and at most one node.
  void shrink_if_small();
};

}  // namespace sardine
