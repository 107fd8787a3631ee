#include "store/block_index.h"

#include <numeric>

namespace sardine {

BlockIndex::Segment::Segment() { std::iota(words.begin(), words.end(), 1); }

BlockId BlockIndex::add() {
  if (with_room_.empty()) {
    if (segments_.size() == UINT32_MAX / kSegmentIds) throw std::bad_alloc();
    with_room_.insert(static_cast<uint32_t>(segments_.size()));
    segments_.emplace_back();
  }
  const uint32_t ordinal = *with_room_.begin();
  std::unique_ptr<Segment>& segment = segments_[ordinal];
  if (!segment) {
    segment = std::make_unique<Segment>();
    ++live_segments_;
  }
  const uint32_t position = segment->first_free;
  segment->first_free = static_cast<uint32_t>(segment->words[position]);
  if (++segment->used == kSegmentIds) with_room_.erase(with_room_.begin());
  ++size_;
  return static_cast<BlockId>(ordinal * kSegmentIds + position + 1);
}

void BlockIndex::remove(BlockId id) {
  const uint32_t number = static_cast<uint32_t>(id) - 1;
  const uint32_t ordinal = number / kSegmentIds;
  Segment& segment = *segments_[ordinal];
  segment.words[number % kSegmentIds] = segment.first_free;
  segment.first_free = number % kSegmentIds;
  if (segment.used-- == kSegmentIds) with_room_.insert(ordinal);
  --size_;

  // The segment that is next to be filled stays, or one id coming and going would build it each time.
  if (segment.used == 0 && ordinal != *with_room_.begin()) {
    segments_[ordinal].reset();
    --live_segments_;
  }
}

}  // namespace sardine
