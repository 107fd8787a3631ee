#pragma once

#include "types/object.h"
#include "types/stream/consumer_group.h"
#include "types/stream/node_gauge.h"
#include "types/stream/producers.h"

namespace sardine::stream {

// Holds the state that both forms of a stream keep beside their entries.
struct Header {
  StreamHistory history;
  NodeGauge last_node;
};

using Groups = NameMap<ConsumerGroup>;

// Holds a stream that has groups, producers, or more than one node. A node is a group of entries that Redis would keep
// in one listpack, and each is one leaf of `entries`. This object owns the entries in those leaves.
class LargeStream {
 public:
  static constexpr Type kType = Type::kStream;

  explicit LargeStream(Storage& storage) : entries(storage), groups(storage), storage_(&storage) {}

  // object.h describes these four functions.
  LargeStream clone() const;
  size_t memory_bytes(Sizing sizing) const;
  uint64_t recode(uint64_t cursor, Bytes key);
  bool free_some();

  Header header;
  IdMap entries;
  Groups groups;
  // This block holds a Producers object, if the stream has one.
  BlockId producers = BlockId::kNone;

 private:
  Storage* storage_;
};

}  // namespace sardine::stream
