#pragma once

#include <algorithm>

#include "store/storage.h"

namespace sardine {

// Returns a new block that holds the text in the raw coding.
inline BlockId allocate_raw_block(Storage& storage, Bytes text) {
  const BlockId block = storage.arena.allocate(1 + text.size());
  char* const bytes = storage.arena.edit(block);
  *bytes = lead::kRaw;
  copy_bytes(bytes + 1, text);
  storage.codec.retain(storage.arena.view(block));
  return block;
}

// Overwrites the text in a block from `offset`, first padding it with zero bytes if it is shorter than that. The block
// must hold text in the raw coding, and `offset` does not count the lead.
inline void write_raw_block(Storage& storage, BlockId block, size_t offset, Bytes bytes) {
  Arena& arena = storage.arena;
  storage.codec.release(arena.view(block));
  const size_t size = arena.view(block).size() - 1;
  const size_t start = std::min(offset, size);
  const size_t end = offset + bytes.size();
  char* text = arena.splice(block, 1 + start, std::min(end, size) - start, end - start) + 1;
  std::fill(text + start, text + offset, '\0');
  copy_bytes(text + offset, bytes);
  storage.codec.retain(arena.view(block));
}

}  // namespace sardine
