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

  char* take();
  void give_back(char* chunk);

  // Returns to the OS the memory of a chunk from `offset` on, as far as whole OS pages allow.
  static void discard_from(char* chunk, size_t offset);

 private:
  std::vector<char*> regions_;
  std::vector<char*> unused_;
};

}  // namespace sardine
