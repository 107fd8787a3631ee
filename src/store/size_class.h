#pragma once

#include <vector>

#include "store/block_index.h"
#include "store/chunk_pool.h"

namespace sardine {

// The arena's blocks of one size, end to end in chunks. Each starts with its id, so that it can be moved:
//
//   block:  BlockId, bytes
//   hole:   BlockId::kNone, previous hole, next hole
class SizeClass {
 public:
  static constexpr size_t kHeaderBytes = sizeof(BlockId);
  static constexpr size_t kAlignment = 8;
  // Any block may be read this far past its end, which spares vector code its tail loops.
  static constexpr size_t kReadSlack = 128;

  SizeClass(ChunkPool& pool, size_t stride) : pool_(&pool), stride_(stride) {}

  size_t stride() const { return stride_; }
  bool has_holes() const { return first_hole_ != nullptr; }

  // These take and give the address of the block's bytes.
  char* allocate(BlockId id);
  void free(char* data);

  struct Move {
    BlockId id;  // kNone if nothing had to move.
    char* data;
  };

  // Removes one hole, by moving the last block into it.
  Move fill_hole();

  // Gives back the memory past the last block, if there is more than `tolerated_bytes` of it.
  void trim(size_t tolerated_bytes);

 private:
  // The first block starts this far into its chunk, so that its bytes are aligned. Every stride keeps that.
  static constexpr size_t kFirstBlockAt = kAlignment - kHeaderBytes;

  size_t end_of_full_chunk() const {
    return kFirstBlockAt + (ChunkPool::kChunkBytes - kReadSlack - kFirstBlockAt) / stride_ * stride_;
  }
  void unlink(char* hole);

  ChunkPool* pool_;
  size_t stride_;
  std::vector<char*> chunks_;
  size_t top_ = 0;      // The end of the blocks in the last chunk.
  size_t touched_ = 0;  // How far that chunk may take memory.
  char* first_hole_ = nullptr;
};

}  // namespace sardine
