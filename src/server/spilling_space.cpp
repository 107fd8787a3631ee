#include "server/spilling_space.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

namespace sardine {
namespace {

// An ordinary client needs this much to work at all.
constexpr size_t kAlwaysOnHeapBytes = size_t{128} * 1024;

// The file has no name, so nobody else can open it. /var/tmp is on a disk even where /tmp is in memory.
int open_private_file() {
  const char* folder = std::getenv("TMPDIR");
  return open(folder != nullptr ? folder : "/var/tmp", O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
}

}  // namespace

// On disk, the buffer is given only a little more than it needs. So it is soon back, and what it wrote can be cooled.
std::span<char> SpillingSpace::grow(Bytes contents, size_t needed) {
  const size_t roomy = std::max({needed, size_ + size_ / 2, size_t{256}});
  const bool fits =
      !is_on_disk() && (needed <= kAlwaysOnHeapBytes || budget_.heap_bytes - size_ + roomy <= budget_.share);
  failed_ = failed_ || (!fits && !grow_on_disk(contents, needed + Buffer::kWindowBytes));
  if (fits || failed_) grow_on_heap(contents, roomy);
  return {data_, size_};
}

bool SpillingSpace::grow_on_disk(Bytes contents, size_t size) {
  cool();
  if (is_on_disk()) {
    // The blocks are claimed first: a full disk would otherwise show as SIGBUS.
    if (posix_fallocate(file_, static_cast<off_t>(size_), static_cast<off_t>(size - size_)) != 0) return false;
    void* moved = mremap(data_, size_, size, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) return false;
    data_ = static_cast<char*>(moved);
  } else {
    const int file = open_private_file();
    const bool filled = file >= 0 && posix_fallocate(file, 0, static_cast<off_t>(size)) == 0 &&
                        std::cmp_equal(write(file, contents.data(), contents.size()), contents.size());
    void* mapped = filled ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    if (mapped == MAP_FAILED) {
      if (file >= 0) close(file);
      return false;
    }
    release();
    file_ = file;
    data_ = static_cast<char*>(mapped);
  }
  // Reading ahead would map megabytes at a time.
  madvise(data_, size, MADV_RANDOM);
  budget_.spilled_bytes += size - size_;
  size_ = size;
  return true;
}

void SpillingSpace::grow_on_heap(Bytes contents, size_t size) {
  auto* grown = static_cast<char*>(std::realloc(is_on_disk() ? nullptr : data_, size));
  if (grown == nullptr) throw std::bad_alloc();
  if (is_on_disk()) {
    copy_bytes(grown, contents);
    release();
  }
  budget_.heap_bytes += size - size_;
  data_ = grown;
  size_ = size;
}

void SpillingSpace::cool() {
  if (is_on_disk()) madvise(data_, size_, MADV_DONTNEED);
}

void SpillingSpace::release() {
  if (is_on_disk()) {
    munmap(data_, size_);
    close(std::exchange(file_, -1));
    budget_.spilled_bytes -= size_;
  } else {
    std::free(data_);
    budget_.heap_bytes -= size_;
  }
  data_ = nullptr;
  size_ = 0;
}

}  // namespace sardine
