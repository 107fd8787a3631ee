#include "store/arena/size_class.h"

#include <algorithm>

#include "base/bytes.h"

namespace sardine {
namespace {

constexpr size_t kPreviousAt = SizeClass::kHeaderBytes;
constexpr size_t kNextAt = kPreviousAt + sizeof(char*);

}  // namespace

// The newest gap is reused first, because it is still in the cache.
char* SizeClass::allocate(BlockId id) {
  char* block = first_gap_;
  if (block != nullptr) {
    first_gap_ = load<char*>(block + kNextAt);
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

// The first gap's link to a previous gap is never read, so it is not kept up to date.
void SizeClass::free(char* data) {
  char* gap = data - kHeaderBytes;
  store(gap, BlockId::kNone);
  store(gap + kNextAt, first_gap_);
  if (first_gap_ != nullptr) store(first_gap_ + kPreviousAt, gap);
  first_gap_ = gap;
}

void SizeClass::unlink(char* gap) {
  char* next = load<char*>(gap + kNextAt);
  if (gap == first_gap_) {
    first_gap_ = next;
    return;
  }
  char* previous = load<char*>(gap + kPreviousAt);
  store(previous + kNextAt, next);
  if (next != nullptr) store(next + kPreviousAt, previous);
}

SizeClass::Move SizeClass::fill_gap() {
  top_ -= stride_;
  char* last = chunks_.back() + top_;
  const auto id = load<BlockId>(last);
  char* gap = id == BlockId::kNone ? last : first_gap_;
  unlink(gap);
  if (gap != last) std::memcpy(gap, last, stride_);
  if (top_ == kFirstBlockAt) {
    pool_->give_back(chunks_.back());
    chunks_.pop_back();
    top_ = touched_ = chunks_.empty() ? 0 : end_of_full_chunk();
  }
  return {id, gap + kHeaderBytes};
}

void SizeClass::trim(size_t tolerated_bytes) {
  if (touched_ - top_ <= tolerated_bytes) return;
  ChunkPool::discard_from(chunks_.back(), top_);
  touched_ = top_;
}

}  // namespace sardine
