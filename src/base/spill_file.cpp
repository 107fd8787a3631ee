#include "base/spill_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/random_access_file.h"

namespace sardine {
namespace {

// A buffer that outgrows its extent is copied to the next size. Unused room costs nothing, so the steps are large.
constexpr size_t kLeastCapacity = size_t{2} << 20;
constexpr size_t kCapacityStep = 8;

// Returns the capacity of each extent that this thread has mapped, keyed by the extent's address.
std::map<const char*, size_t>& mapped_capacities() {
  thread_local std::map<const char*, size_t> capacities;
  return capacities;
}

}  // namespace

std::optional<SpillFile::Extent> SpillFile::map(size_t size) {
  if (descriptor_ < 0) descriptor_ = open_nameless_file();
  if (descriptor_ < 0) return std::nullopt;

  Extent extent = {.offset = end_, .capacity = kLeastCapacity};
  while (extent.capacity < size) extent.capacity *= kCapacityStep;
  std::vector<uint64_t>& free_offsets = free_offsets_[extent.capacity];
  if (!free_offsets.empty()) extent.offset = free_offsets.back();
  void* data = mmap(nullptr, extent.capacity, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_,
                    static_cast<off_t>(extent.offset));
  if (data == MAP_FAILED) return std::nullopt;
  if (free_offsets.empty()) {
    end_ += extent.capacity;
  } else {
    free_offsets.pop_back();
  }

  // Reading ahead would map megabytes at a time.
  madvise(data, extent.capacity, MADV_RANDOM);
  extent.data = static_cast<char*>(data);
  mapped_capacities().emplace(extent.data, extent.capacity);
  ++mapped_extents_;
  return extent;
}

bool SpillFile::claim(const Extent& extent, size_t start, size_t end) const {
  return posix_fallocate(descriptor_, static_cast<off_t>(extent.offset + start), static_cast<off_t>(end - start)) == 0;
}

void SpillFile::unmap(const Extent& extent) {
  mapped_capacities().erase(extent.data);
  munmap(extent.data, extent.capacity);
  --mapped_extents_;
  if (mapped_extents_ == 0) {
    close(descriptor_);
    descriptor_ = -1;
    end_ = 0;
    free_offsets_.clear();
    return;
  }
  // If the file system cannot free the disk blocks, they stay for the extent's next use.
  fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(extent.offset),
            static_cast<off_t>(extent.capacity));
  free_offsets_[extent.capacity].push_back(extent.offset);
}

void drop_resident_pages_near(const char* address) {
  const auto& capacities = mapped_capacities();
  const auto after = capacities.upper_bound(address);
  if (after == capacities.begin()) return;
  const auto [start, capacity] = *std::prev(after);
  if (address < start + capacity) drop_resident_pages_of({start, capacity});
}

void drop_resident_pages_of(Bytes spilled) {
  madvise(const_cast<char*>(spilled.data()), spilled.size(), MADV_DONTNEED);
}

}  // namespace sardine
