#pragma once

#include <vector>

#include "store/arena/block_index.h"
#include "store/arena/chunk_pool.h"

namespace sardine {

// Holds the arena's blocks of one size, end to end in chunks. Each block starts with its id, so that it can be moved. A
// freed block is a gap, and the gaps are linked in a list:
//
//   block:  BlockId, bytes
//   gap:    BlockId::kNone, address of the previous gap, address of the next gap
class SizeClass {
 public:
  static constexpr size_t kHeaderBytes = sizeof(BlockId);
  static constexpr size_t kAlignment = 8;
  // Any block may be read this far past its end, which spares vector code its tail loops.
  static constexpr size_t kReadSlack = 128;

  // `stride` is the distance from one block to the next, including the header.
  SizeClass(ChunkPool& pool, size_t stride) : pool_(&pool), stride_(stride) {}

  size_t stride() const { return stride_; }
  bool has_gaps() const { return first_gap_ != nullptr; }

  // allocate() returns the address of a new block's bytes, just after its id. free() takes such an address.
  char* allocate(BlockId id);
  void free(char* data);

  struct Move {
    BlockId id;  // kNone if nothing had to move.
    char* data;
  };

  // Removes one gap by moving the last block into it, and returns that block's id and new address. There must be a gap.
  Move fill_gap();

  // Gives back the memory past the last block, if there is more than `tolerated_bytes` of it.
  void trim(size_t tolerated_bytes);

 private:
  // The first block starts this far into its chunk, so that its bytes are aligned. Every stride keeps that.
  static constexpr size_t kFirstBlockAt = kAlignment - kHeaderBytes;

  // Returns the offset at which the last block of a full chunk ends.
  size_t end_of_full_chunk() const {
    return kFirstBlockAt + (ChunkPool::kChunkBytes - kReadSlack - kFirstBlockAt) / stride_ * stride_;
  }
  // Takes the gap out of the list of gaps.
  void unlink(char* gap);

  ChunkPool* pool_;
  size_t stride_;
  std::vector<char*> chunks_;
  size_t top_ = 0;      // The end of the blocks in the last chunk.
  size_t touched_ = 0;  // How far that chunk may take memory.
  char* first_gap_ = nullptr;
};

}  // namespace sardine
