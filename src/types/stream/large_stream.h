#pragma once

#include "types/object.h"
#include "types/stream/consumer_group.h"
#include "types/stream/node_gauge.h"
#include "types/stream/producers.h"

namespace sardine::stream {

struct Header {
  StreamHistory history;
  NodeGauge last_node;
};

using Groups = NameMap<ConsumerGroup>;

// A stream that has groups, producers, or more than one node. Each node is a run, and it owns their entries.
class LargeStream {
 public:
  static constexpr Type kType = Type::kStream;

  explicit LargeStream(Storage& storage) : entries(storage), groups(storage), storage_(&storage) {}

  LargeStream clone() const;
  size_t memory_bytes(Sizing sizing) const;
  uint64_t recode(uint64_t cursor, Bytes key);
  bool free_some();

  Header header;
  IdMap entries;
  Groups groups;
  BlockId producers = BlockId::kNone;

 private:
  Storage* storage_;
};

}  // namespace sardine::stream
