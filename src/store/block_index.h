#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <set>
#include <vector>

namespace sardine {

// Names a block for as long as it lives, wherever the arena moves it.
enum class BlockId : uint32_t { kNone = 0 };

// Maps each BlockId to one word. Low ids are reused first, so that the index shrinks with the data.
class BlockIndex {
 public:
  BlockId add();
  void remove(BlockId id);

  uint64_t& operator[](BlockId id) const {
    const uint32_t number = static_cast<uint32_t>(id) - 1;
    return segments_[number / kSegmentIds]->words[number % kSegmentIds];
  }

  size_t size() const { return size_; }
  size_t memory_bytes() const { return live_segments_ * sizeof(Segment) + segments_.capacity() * sizeof(void*); }

 private:
  static constexpr uint32_t kSegmentIds = 1024;

  struct Segment {
    Segment();

    std::array<uint64_t, kSegmentIds> words;  // A free word holds the position of the next free one.
    uint32_t first_free = 0;
    uint32_t used = 0;
  };

  std::vector<std::unique_ptr<Segment>> segments_;
  std::set<uint32_t> with_room_;
  size_t live_segments_ = 0;
  size_t size_ = 0;
};

}  // namespace sardine
