#pragma once

#include <span>

#include "base/buffer.h"
#include "base/packing_settings.h"
#include "base/stream_id.h"

namespace sardine::stream {

// A node is a group of stream entries that Redis would keep in one listpack. This class tracks how full that listpack
// would be for a stream's last node. `MAXLEN ~` trims whole nodes, so clients can see where nodes end, and that must
// not depend on how well the entries happen to compress.
class NodeGauge {
 public:
  // An entry is given as alternating names and values.
  using Entry = std::span<const Bytes>;

  // Makes a gauge that has room for no entry, so that the next entry starts a new node.
  NodeGauge() = default;
  // Makes a gauge for a new node. The caller must then add() the node's first entry.
  explicit NodeGauge(Entry first);

  bool has_room_for(Entry entry, const PackingSettings& settings) const;
  // Counts an entry that joins the node. `first_id` is the id of the node's first entry.
  void add(Entry entry, StreamId id, StreamId first_id);

  // Reads a gauge that append_to() has stored.
  static NodeGauge read(ByteReader& reader);
  void append_to(Buffer& out) const;

 private:
  // This is the size that the listpack would have.
  uint64_t bytes_ = 0;
  uint32_t entries_ = 0;  // The number of entries, including deleted ones.
  // This is a hash of the first entry's names. Redis omits the names of any entry that has the same ones.
  uint16_t names_hash_ = 0;
};

}  // namespace sardine::stream
