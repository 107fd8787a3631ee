#include "store/size_class.h"

#include <algorithm>

#include "base/bytes.h"

namespace sardine {
namespace {

constexpr size_t kPreviousAt = SizeClass::kHeaderBytes;
constexpr size_t kNextAt = kPreviousAt + sizeof(char*);

}  // namespace

// The newest hole is reused first: it is still in the cache.
char* SizeClass::allocate(BlockId id) {
  char* block = first_hole_;
  if (block != nullptr) {
    first_hole_ = load<char*>(block + kNextAt);
  } else {
    if (chunks_.empty() || top_ + stride_ + kReadSlack > ChunkPool::kChunkBytes) {
      chunks_.push_back(pool_->take());
      top_ = touched_ = kFirstBlockAt;
    }
    block = chunks_.back() + top_;
    top_ += stride_;
    touched_ = std::max(touched_, top_);
  }
  store(block, id);
  return block + kHeaderBytes;
}

// The first hole's link to a previous one is never read, so it is not kept up.
void SizeClass::free(char* data) {
  char* hole = data - kHeaderBytes;
  store(hole, BlockId::kNone);
  store(hole + kNextAt, first_hole_);
  if (first_hole_ != nullptr) store(first_hole_ + kPreviousAt, hole);
  first_hole_ = hole;
}

void SizeClass::unlink(char* hole) {
  char* next = load<char*>(hole + kNextAt);
  if (hole == first_hole_) {
    first_hole_ = next;
    return;
  }
  char* previous = load<char*>(hole + kPreviousAt);
  store(previous + kNextAt, next);
  if (next != nullptr) store(next + kPreviousAt, previous);
}

SizeClass::Move SizeClass::fill_hole() {
  top_ -= stride_;
  char* last = chunks_.back() + top_;
  const auto id = load<BlockId>(last);
  char* hole = id == BlockId::kNone ? last : first_hole_;
  unlink(hole);
  if (hole != last) std::memcpy(hole, last, stride_);
  if (top_ == kFirstBlockAt) {
    pool_->give_back(chunks_.back());
    chunks_.pop_back();
    top_ = touched_ = chunks_.empty() ? 0 : end_of_full_chunk();
  }
  return {id, hole + kHeaderBytes};
}

void SizeClass::trim(size_t tolerated_bytes) {
  if (touched_ - top_ <= tolerated_bytes) return;
  ChunkPool::discard_from(chunks_.back(), top_);
  touched_ = top_;
}

}  // namespace sardine
