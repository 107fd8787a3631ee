#pragma once

#include <array>

#include "keys/run_place.h"

namespace sardine {

using HashSecret = std::array<uint8_t, 16>;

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
};

}  // namespace sardine
