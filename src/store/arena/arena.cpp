#include "store/arena/arena.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>

namespace sardine {
namespace {

// Sizes rise by 16 bytes up to 1 KB, then by a 32nd of each power of two. Each class holds a round size and four bytes
// more, so that a round payload still fits behind its lead.
constexpr size_t kClassCount = 256;
constexpr size_t kUnitBytes = 16;
constexpr size_t kSpareBytes = 4;

size_t class_of(size_t size) {
  const size_t units = (std::max(size, kSpareBytes + 1) - kSpareBytes - 1) / kUnitBytes;
  const size_t shift = static_cast<size_t>(std::bit_width(units | 63)) - 6;
  return shift * 32 + (units >> shift);
}

size_t stride_of(size_t size_class) {
  const size_t shift = std::max<size_t>(size_class / 32, 1) - 1;
  return ((size_class - shift * 32 + 1) << shift) * kUnitBytes + kSpareBytes + SizeClass::kHeaderBytes;
}

constexpr size_t kBytesPerCompaction = size_t{128} * 1024;
// A class's last chunk keeps this much past its blocks, so that growing and shrinking take no page faults.
constexpr size_t kToleratedSlackBytes = size_t{16} * 1024;
constexpr size_t kWorkPerFreedBlock = 256;
constexpr char kPoison = '\xDD';

}  // namespace

Arena::Arena(bool restless) : restless_(restless) {
  classes_.reserve(kClassCount);
  for (size_t i = 0; i < kClassCount; ++i) classes_.emplace_back(pool_, stride_of(i));
}

Arena::~Arena() {
  for (char* allocation : huge_allocations_) std::free(allocation);
}

Bytes Arena::view_outside_classes(uint64_t word) const {
  if ((word & kSpooled) != 0) return spool_->fetch(word / (2 * kSpooled));
  const char* address = address_in(word);
  return {address, load<size_t>(address - sizeof(size_t))};
}

uint64_t Arena::word_for(const char* address, size_t size) {
  return reinterpret_cast<uint64_t>(address) << 16 | std::min<uint64_t>(size, kHuge);
}

BlockId Arena::allocate(size_t size) {
  const BlockId id = index_.add();
  place(id, size);
  allocated_bytes_ += footprint(id);
  return id;
}

BlockId Arena::allocate(Bytes contents) {
  const BlockId id = index_.add();
  copy_bytes(place(id, contents.size()), contents);
  allocated_bytes_ += footprint(id);
  return id;
}

void Arena::free(BlockId id) {
  const size_t size = view(id).size();
  vacate(edit(id), size);
  freeing_work_ += size + kWorkPerFreedBlock;
  index_.remove(id);
}

char* Arena::splice(BlockId id, size_t offset, size_t removed, size_t inserted) {
  char* old = edit(id);
  if (removed == inserted) return old;
  const size_t old_size = view(id).size();
  const size_t size = old_size - removed + inserted;
  const size_t tail = old_size - offset - removed;
  allocated_bytes_ += size - std::min(size, old_size);
  if (std::max(size, old_size) < kHuge && class_of(size) == class_of(old_size) && !restless_) {
    std::memmove(old + offset + inserted, old + offset + removed, tail);
    index_.set(id, word_for(old, size));
    return old;
  }
  char* moved = place(id, size);
  std::memcpy(moved, old, offset);
  std::memcpy(moved + offset + inserted, old + offset + removed, tail);
  vacate(old, old_size);
  return moved;
}

char* Arena::place(BlockId id, size_t size) {
  char* address = nullptr;
  if (size >= kHuge) {
    auto* header = static_cast<char*>(std::malloc(sizeof size + size + SizeClass::kReadSlack));
    if (header == nullptr) throw std::bad_alloc();
    huge_allocations_.insert(header);
    store(header, size);
    address = header + sizeof size;
    live_bytes_ += size;
  } else {
    SizeClass& size_class = classes_[class_of(size)];
    if (size_class.has_gaps()) gap_bytes_ -= size_class.stride();
    live_bytes_ += size_class.stride();
    address = size_class.allocate(id);
  }
  index_.set(id, word_for(address, size));
  return address;
}

void Arena::vacate(char* address, size_t size) {
  if (size >= kHuge) {
    huge_allocations_.erase(address - sizeof size);
    std::free(address - sizeof size);
    live_bytes_ -= size;
    return;
  }
  if (restless_) std::memset(address, kPoison, size);
  SizeClass& size_class = classes_[class_of(size)];
  size_class.free(address);
  live_bytes_ -= size_class.stride();
  gap_bytes_ += size_class.stride();
}

void Arena::freeze(BlockSpool& spool) {
  assert(!is_frozen());
  spool_ = &spool;
  index_.freeze();
}

void Arena::thaw() {
  spool_ = nullptr;
  index_.thaw();
}

void Arena::preserve(BlockId id) {
  assert(!shows_frozen_);
  if (index_.is_shared(id)) index_.set_frozen(id, spool_->keep(view(id)) * (2 * kSpooled) + kSpooled + kHuge);
}

void Arena::swap_versions() {
  assert(is_frozen());
  shows_frozen_ = !shows_frozen_;
  index_.swap_versions();
}

void Arena::compact() {
  for (size_t moved = 0; gap_bytes_ > 0 && moved < kBytesPerCompaction;) {
    SizeClass& size_class = classes_[next_to_compact_];
    for (; size_class.has_gaps() && moved < kBytesPerCompaction; moved += size_class.stride()) {
      const auto [id, address] = size_class.fill_gap();
      gap_bytes_ -= size_class.stride();
      if (id == BlockId::kNone) continue;
      if (restless_) std::memset(address_in(index_[id]), kPoison, view(id).size());
      index_.relocate(id, word_for(address, view(id).size()));
    }
    size_class.trim(kToleratedSlackBytes);
    if (!size_class.has_gaps()) next_to_compact_ = (next_to_compact_ + 1) % kClassCount;
  }
}

void Arena::trim() {
  for (SizeClass& size_class : classes_) size_class.trim(0);
  // The largest blocks and the index are on the heap.
  malloc_trim(0);
}

size_t Arena::footprint(BlockId id) const {
  const size_t size = view(id).size();
  return (size >= kHuge ? size : stride_of(class_of(size))) + sizeof(uint64_t);
}

}  // namespace sardine
