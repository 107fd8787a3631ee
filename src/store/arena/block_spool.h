#pragma once

#include "base/bytes.h"

namespace sardine {

// Keeps, outside memory, the blocks that a frozen arena has since changed or freed.
class BlockSpool {
 public:
  virtual ~BlockSpool() = default;

  // Stores a copy, and returns its place. A failure must not stop the write that caused it, so the spool only remembers
  // it, and its owner then gives up the frozen version.
  virtual uint64_t keep(Bytes block) noexcept = 0;
  // Returns the block at a place, aligned and padded as the arena's own are. The spool's owner decides how long the
  // view is good for. It may throw.
  virtual Bytes fetch(uint64_t place) = 0;
};

}  // namespace sardine
