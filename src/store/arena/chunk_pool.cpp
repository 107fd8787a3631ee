#include "store/arena/chunk_pool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace sardine {
namespace {

// Regions are never unmapped, so the kernel's count of mappings stays small.
constexpr size_t kRegionChunks = 64;
constexpr size_t kRegionBytes = kRegionChunks * ChunkPool::kChunkBytes;

}  // namespace

ChunkPool::~ChunkPool() {
  for (char* region : regions_) munmap(region, kRegionBytes);
}

char* ChunkPool::take() {
  if (unused_.empty()) {
    void* region = mmap(nullptr, kRegionBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED) throw std::bad_alloc();
    // Where huge pages are always on, each size class would otherwise take a whole chunk for its first block.
    madvise(region, kRegionBytes, MADV_NOHUGEPAGE);
    regions_.push_back(static_cast<char*>(region));
    for (size_t i = kRegionChunks; i-- > 0;) unused_.push_back(regions_.back() + i * kChunkBytes);
  }
  char* chunk = unused_.back();
  unused_.pop_back();
  return chunk;
}

void ChunkPool::give_back(char* chunk) {
  discard_from(chunk, 0);
  unused_.push_back(chunk);
}

void ChunkPool::discard_from(char* chunk, size_t offset) {
  const auto page = static_cast<size_t>(getpagesize());
  offset = (offset + page - 1) / page * page;
  madvise(chunk + offset, kChunkBytes - offset, MADV_DONTNEED);
}

}  // namespace sardine
