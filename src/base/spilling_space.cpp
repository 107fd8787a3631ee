#include "base/spilling_space.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace sardine {
namespace {

// Ordinary clients would be slowed by the disk, so their buffers may overdraw the budget a little.
constexpr size_t kOrdinaryBytes = size_t{128} * 1024;
constexpr size_t kMaxOverdraftBytes = size_t{512} * 1024;
// The overdraft comes out of the margin below maxmemory, which is small if the budget is.
constexpr size_t kOverdraftIsOneIn = 4;
// A buffer this small stays on the heap, since on disk the kernel's bookkeeping for it would take more memory.
constexpr size_t kAlwaysOnHeapBytes = 512;

void copy_in_windows(char* to, Bytes contents) {
  for_each_window(contents, [&](Bytes window) {
    char* end = copy_bytes(to, window);
    drop_resident_pages_near(to);
    to = end;
  });
}

}  // namespace

bool SpillingSpace::may_use_heap(size_t size) const {
  const size_t overdraft =
      size <= kOrdinaryBytes ? std::clamp(budget_.share / kOverdraftIsOneIn, kOrdinaryBytes, kMaxOverdraftBytes) : 0;
  const size_t total = budget_.heap_bytes - size_ + size;
  return size <= kAlwaysOnHeapBytes || total - std::min(total, overdraft) <= budget_.share;
}

// On disk, the buffer is given only a little more than it needs. It therefore soon calls this again, which is the
// chance to drop the pages that it has written.
std::span<char> SpillingSpace::grow(Bytes contents, size_t needed) {
  const size_t roomy = std::max({needed, size_ + size_ / 2, size_t{256}});
  const bool fits = !is_on_disk() && may_use_heap(roomy);
  if (!fits && !failed_) failed_ = !grow_on_disk(contents, needed + std::min(needed, Buffer::kWindowBytes));
  if (fits || failed_) grow_on_heap(contents, roomy);
  return {data_, size_};
}

bool SpillingSpace::grow_on_disk(Bytes contents, size_t size) {
  drop_resident_pages();
  // One PUBLISH writes to any number of buffers before any of them is sent.
  drop_resident_pages_near(budget_.last_grown);
  if (size <= extent_.capacity) {
    if (!budget_.file.claim(extent_, size_, size)) return false;
  } else {
    const auto larger = budget_.file.map(size);
    if (!larger) return false;
    if (!budget_.file.claim(*larger, 0, size)) {
      budget_.file.unmap(*larger);
      return false;
    }
    copy_in_windows(larger->data, contents);
    release();
    extent_ = *larger;
    data_ = extent_.data;
  }
  budget_.last_grown = data_;
  budget_.spilled_bytes += size - size_;
  size_ = size;
  return true;
}

// The contents are already in the heap's block, unless they are on disk or on a Scratch's stack.
void SpillingSpace::grow_on_heap(Bytes contents, size_t size) {
  const bool is_in_place = !is_on_disk() && data_ != nullptr;
  auto* grown = static_cast<char*>(std::realloc(is_in_place ? data_ : nullptr, size));
  if (grown == nullptr) throw std::bad_alloc();
  if (!is_in_place) {
    copy_bytes(grown, contents);
    release();
  }
  budget_.heap_bytes += size - size_;
  data_ = grown;
  size_ = size;
}

void SpillingSpace::drop_resident_pages() {
  if (is_on_disk()) drop_resident_pages_near(data_);
}

void SpillingSpace::release() {
  if (is_on_disk()) {
    budget_.file.unmap(extent_);
    budget_.spilled_bytes -= size_;
  } else {
    std::free(data_);
    budget_.heap_bytes -= size_;
  }
  extent_ = {};
  data_ = nullptr;
  size_ = 0;
}

}  // namespace sardine
