#pragma once

#include <array>

#include "store/table/entry.h"

namespace sardine {

// Tells whether requests keep to so few keys that those stay in the processor's cache, where prefetching only costs
// time. Neighbours in a run lie together, so they count as one.
class KeyLocality {
 public:
  void note(const HashedKey& key) {
    const uint64_t place = key.hash + key.place.member() / Entry::kPartMembers;
    uint8_t& mark = marks_[place % marks_.size()];
    const auto own_mark = static_cast<uint8_t>(key.hash >> 32);
    misses_ += mark != own_mark ? 1 : 0;
    mark = own_mark;
    if (++noted_ < kPeriod) return;
    is_cached_ = misses_ <= kPeriod / kMissesOneIn;
    noted_ = misses_ = 0;
  }
  bool is_cached() const { return is_cached_; }

 private:
  static constexpr uint32_t kPeriod = 256;
  static constexpr uint32_t kMissesOneIn = 4;

  uint32_t noted_ = 0;
  uint32_t misses_ = 0;
  bool is_cached_ = false;
  // Each place leaves a byte of its hash here, until another with the same slot comes.
  std::array<uint8_t, 4096> marks_{};
};

}  // namespace sardine
