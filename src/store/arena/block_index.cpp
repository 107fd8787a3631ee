#include "store/arena/block_index.h"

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
  if (!segments_[ordinal]) {
    segments_[ordinal] = std::make_shared<Segment>();
    ++live_segments_;
  }
  Segment& segment = own_segment(ordinal);
  const uint32_t position = segment.first_free;
  segment.first_free = static_cast<uint32_t>(segment.words[position]);
  ++segment.used;
  if (segment.used == kSegmentIds) with_room_.erase(with_room_.begin());
  ++size_;
  return static_cast<BlockId>(ordinal * kSegmentIds + position + 1);
}

void BlockIndex::remove(BlockId id) {
  const uint32_t ordinal = segment_of(id);
  Segment& segment = own_segment(ordinal);
  segment.words[position_of(id)] = segment.first_free;
  segment.first_free = position_of(id);
  const bool was_full = segment.used == kSegmentIds;
  --segment.used;
  if (was_full) with_room_.insert(ordinal);
  --size_;

  // The segment that is next to be filled is kept. Otherwise, adding and removing one id would rebuild it each time.
  if (segment.used == 0 && ordinal != *with_room_.begin()) {
    segments_[ordinal].reset();
    --live_segments_;
  }
}

void BlockIndex::relocate(BlockId id, uint64_t word) {
  if (is_shared(id)) frozen_[segment_of(id)]->words[position_of(id)] = word;
  segments_[segment_of(id)]->words[position_of(id)] = word;
}

void BlockIndex::thaw() {
  frozen_.clear();
  copied_segments_ = 0;
}

// A free id's word is a small number, and so never equals the address of a block that has taken the id since.
bool BlockIndex::is_shared(BlockId id) const {
  const uint32_t ordinal = segment_of(id);
  return ordinal < frozen_.size() && frozen_[ordinal] && frozen_[ordinal]->words[position_of(id)] == (*this)[id];
}

void BlockIndex::set_frozen(BlockId id, uint64_t word) {
  own_segment(segment_of(id));
  frozen_[segment_of(id)]->words[position_of(id)] = word;
}

void BlockIndex::copy_for_frozen(uint32_t ordinal) {
  frozen_[ordinal] = std::make_shared<Segment>(*segments_[ordinal]);
  ++copied_segments_;
}

}  // namespace sardine
