#pragma once

#include "keys/run_place.h"
#include "store/arena/block_index.h"

namespace sardine {

// Holds a view of a key, and the hash of the key's run. The hash is keyed with a secret, so that nobody can choose keys
// that collide, and it depends on nothing that the codec has learned. The key's text must outlive this object.
struct HashedKey {
  HashedKey() = default;
  HashedKey(Bytes key, const HashSecret& secret);

  // Returns the byte of the hash that a page keeps for each entry.
  uint8_t tag() const { return static_cast<uint8_t>(hash >> 56); }

  Bytes text;
  uint64_t hash = 0;
  RunPlace place;

  // A Prefetch leaves here the page that it found, which saves finding it again. This holds for a table whose
  // arrangement has the number `arrangement`, and no table has the number 0.
  struct {
    uint64_t arrangement = 0;
    uint32_t index = 0;
    BlockId block = BlockId::kNone;
  } page;
};

}  // namespace sardine
