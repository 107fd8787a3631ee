#include "codec/model_memory.h"

#include <sys/mman.h>

#include <atomic>

#include "base/bytes.h"

namespace sardine {
namespace {

// A shared slab is mapped on its own, so it takes memory only where it has been written.
constexpr size_t kSlabBytes = size_t{512} * 1024;
#ifdef NDEBUG
constexpr size_t kMaxSharedBytes = kSlabBytes / 8;
#else
// Checked builds give each part a block of its own, so that a sanitizer can see its bounds.
constexpr size_t kMaxSharedBytes = 0;
#endif

size_t aligned(size_t size) { return (size + alignof(void*) - 1) / alignof(void*) * alignof(void*); }

// This starts a slab. Each part follows a pointer to it.
struct Slab {
  static Slab* for_one_part(size_t bytes) { return new (::operator new(sizeof(Slab) + sizeof(void*) + bytes)) Slab; }
  static Slab* shared() {
    void* start = mmap(nullptr, kSlabBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    madvise(start, kSlabBytes, MADV_NOHUGEPAGE);
    return new (start) Slab{.is_mapped = true};
  }

  void* take(size_t bytes) {
    char* start = reinterpret_cast<char*>(this) + used;
    used += sizeof(void*) + bytes;
    ++owners;
    store(start, this);
    return start + sizeof(void*);
  }

  std::atomic<size_t> owners = 1;
  size_t used = sizeof(Slab);
  bool is_mapped = false;
};

struct Release {
  void operator()(Slab* slab) const {
    if (slab->owners.fetch_sub(1) > 1) return;
    if (slab->is_mapped) {
      munmap(slab, kSlabBytes);
    } else {
      ::operator delete(slab);
    }
  }
};
using SlabOwner = std::unique_ptr<Slab, Release>;

thread_local SlabOwner current_slab;

}  // namespace

void* allocate_model_bytes(size_t size) {
  if (size > kMaxSharedBytes) return SlabOwner(Slab::for_one_part(size))->take(size);
  size = aligned(size);
  if (!current_slab || current_slab->used + sizeof(void*) + size > kSlabBytes) current_slab.reset(Slab::shared());
  return current_slab->take(size);
}

void free_model_bytes(void* bytes, size_t size) {
  char* const start = static_cast<char*>(bytes) - sizeof(void*);
  const SlabOwner slab(load<Slab*>(start));
  const auto offset = static_cast<size_t>(start - reinterpret_cast<char*>(slab.get()));
  if (slab == current_slab && offset + sizeof(void*) + aligned(size) == slab->used) slab->used = offset;
}

}  // namespace sardine
