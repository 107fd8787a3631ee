#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace sardine {

// When the few thousand keys that were used last were used, to the second. It costs nothing for each key, and in a
// small database it has them all. A key is given as a hash of 64 bits.
class RecentUses {
 public:
  static constexpr size_t kCapacity = 8192;

  void note(uint64_t key, uint32_t second) {
    Bucket& bucket = buckets_[key % buckets_.size()];
    size_t way = way_of(bucket, key);
    if (way == kWays) {
      way = static_cast<size_t>(std::ranges::min_element(bucket.seconds) - bucket.seconds.begin());
      if (bucket.seconds[way] != 0) has_dropped_[key % buckets_.size()] = true;
      bucket.marks[way] = mark_of(key);
    }
    bucket.seconds[way] = second;
  }

  void forget(uint64_t key) {
    Bucket& bucket = buckets_[key % buckets_.size()];
    if (const size_t way = way_of(bucket, key); way < kWays) bucket.marks[way] = bucket.seconds[way] = 0;
  }

  // Returns 0 for a key that has not been used at all, and nothing if it may have been.
  std::optional<uint32_t> second_of(uint64_t key) const {
    const Bucket& bucket = buckets_[key % buckets_.size()];
    if (const size_t way = way_of(bucket, key); way < kWays) return bucket.seconds[way];
    return has_dropped_[key % buckets_.size()] ? std::nullopt : std::optional<uint32_t>(0);
  }

  // For when there are no keys.
  void clear() {
    buckets_.fill({});
    has_dropped_.fill(false);
  }

 private:
  static constexpr size_t kWays = 8;

  struct alignas(64) Bucket {
    std::array<uint32_t, kWays> marks;
    std::array<uint32_t, kWays> seconds;
  };

  static uint32_t mark_of(uint64_t key) { return static_cast<uint32_t>(key >> 32) | 1U; }
  static size_t way_of(const Bucket& bucket, uint64_t key) {
    return static_cast<size_t>(std::ranges::find(bucket.marks, mark_of(key)) - bucket.marks.begin());
  }

  std::array<Bucket, kCapacity / kWays> buckets_{};
  std::array<bool, kCapacity / kWays> has_dropped_{};
};

}  // namespace sardine
