#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <set>
#include <vector>

namespace sardine {

// Names a block for as long as it lives, wherever the arena moves it.
enum class BlockId : uint32_t { kNone = 0 };

// Maps each BlockId to one 64-bit word, in which the arena keeps the block's address and size. Low ids are reused
// first, so that the index shrinks with the data.
//
// While it is frozen, it also keeps the words as they were at that moment. The words are kept in segments of
// kSegmentIds, and the two versions share each segment until one of them changes it.
class BlockIndex {
 public:
  // Returns an unused id, whose word the caller must then set. Throws std::bad_alloc if the ids have run out.
  BlockId add();
  void remove(BlockId id);

  const uint64_t& operator[](BlockId id) const { return segments_[segment_of(id)]->words[position_of(id)]; }
  void set(BlockId id, uint64_t word) { own_segment(segment_of(id)).words[position_of(id)] = word; }
  // Sets the word of a block that has moved. It changes the frozen version too, if the block is the same in both.
  void relocate(BlockId id, uint64_t word);

  void freeze() { frozen_ = segments_; }
  void thaw();
  // Returns whether the block was there at the freeze, and has not been given a frozen word of its own since.
  bool is_shared(BlockId id) const;
  // Sets the block's word in the frozen version only.
  void set_frozen(BlockId id, uint64_t word);
  // Makes operator[] read the other version. Nothing may change until the versions have been swapped back.
  void swap_versions() { segments_.swap(frozen_); }

  size_t size() const { return size_; }
  size_t memory_bytes() const { return (live_segments_ + copied_segments_) * sizeof(Segment); }
  // Returns the most that memory_bytes() can still rise because of the current freeze or the next.
  size_t uncopied_bytes() const {
    return (live_segments_ - std::min(live_segments_, copied_segments_)) * sizeof(Segment);
  }

 private:
  static constexpr uint32_t kSegmentIds = 1024;

  struct Segment {
    Segment();

    std::array<uint64_t, kSegmentIds> words;  // A free word holds the position of the next free one.
    uint32_t first_free = 0;
    uint32_t used = 0;
  };

  static uint32_t segment_of(BlockId id) { return (static_cast<uint32_t>(id) - 1) / kSegmentIds; }
  static uint32_t position_of(BlockId id) { return (static_cast<uint32_t>(id) - 1) % kSegmentIds; }

  // Returns the segment for writing. If the frozen version shares it, that version is first given a copy.
  Segment& own_segment(uint32_t ordinal) {
    if (ordinal < frozen_.size() && frozen_[ordinal] == segments_[ordinal]) copy_for_frozen(ordinal);
    return *segments_[ordinal];
  }
  // Gives the frozen version its own copy of the segment.
  void copy_for_frozen(uint32_t ordinal);

  std::vector<std::shared_ptr<Segment>> segments_;
  // This is the frozen version of `segments_`. It is empty while there is no freeze.
  std::vector<std::shared_ptr<Segment>> frozen_;
  // These are the ordinals of the segments that have a free id.
  std::set<uint32_t> with_room_;
  size_t live_segments_ = 0;
  size_t copied_segments_ = 0;
  size_t size_ = 0;
};

}  // namespace sardine
