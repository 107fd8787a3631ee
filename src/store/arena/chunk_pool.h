#pragma once

#include <cstddef>
#include <vector>

namespace sardine {

// Hands out address space in equal chunks. A chunk takes memory only where it has been written.
class ChunkPool {
 public:
  static constexpr size_t kChunkBytes = size_t{1} << 20;

  ChunkPool() = default;
  ChunkPool(const ChunkPool&) = delete;
  ChunkPool& operator=(const ChunkPool&) = delete;
  ~ChunkPool();

  // Returns an unused chunk. Throws std::bad_alloc if no address space can be mapped.
  char* take();
  // Returns the chunk's memory to the OS, and keeps its address space for a later take().
  void give_back(char* chunk);

  // Returns to the OS the memory of a chunk from `offset` on, as far as whole OS pages allow.
  static void discard_from(char* chunk, size_t offset);

 private:
  // Each region is one mapping from the OS, which is divided into chunks.
  std::vector<char*> regions_;
  std::vector<char*> unused_;
};

}  // namespace sardine
