#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace sardine {

// Remembers, to the second, when the few thousand most recently used keys were used. Its size is fixed, so it costs
// nothing for each key, and in a small database it covers them all. A key is given as a 64-bit hash.
class RecentUses {
 public:
  static constexpr size_t kCapacity = 8192;

  // Records a use of the key. If its bucket is full, the oldest entry there is dropped.
  void note(uint64_t key, uint32_t second) {
    Bucket& bucket = buckets_[key % buckets_.size()];
    size_t way = way_of(bucket, key);
    if (way == kWays) {
      way = oldest_way(bucket);
      if (bucket.seconds[way] != 0) has_dropped_[key % buckets_.size()] = true;
      bucket.marks[way] = mark_of(key);
    }
    bucket.seconds[way] = second;
  }

  void forget(uint64_t key) {
    Bucket& bucket = buckets_[key % buckets_.size()];
    if (const size_t way = way_of(bucket, key); way < kWays) bucket.marks[way] = bucket.seconds[way] = 0;
  }

  // Returns the second of the key's last use, or 0 if it has never been used. Returns nothing if its entry may have
  // been dropped.
  std::optional<uint32_t> second_of(uint64_t key) const {
    const Bucket& bucket = buckets_[key % buckets_.size()];
    if (const size_t way = way_of(bucket, key); way < kWays) return bucket.seconds[way];
    return has_dropped_[key % buckets_.size()] ? std::nullopt : std::optional<uint32_t>(0);
  }

  // Forgets all uses. Call it only when there are no keys, since every key then counts as never used.
  void clear() {
    buckets_.fill({});
    has_dropped_.fill(false);
  }

 private:
  static constexpr size_t kWays = 8;  // A bucket has this many entries, which are called ways.

  struct alignas(64) Bucket {
    std::array<uint32_t, kWays> marks;
    std::array<uint32_t, kWays> seconds;
  };

  // Returns the part of the key's hash that a bucket keeps. It is never 0, which marks an empty entry.
  static uint32_t mark_of(uint64_t key) { return static_cast<uint32_t>(key >> 32) | 1U; }
  // Returns the key's position in the bucket, or kWays if it is not there. This and the next function have no
  // branches, since every command calls them and none could be predicted.
  static size_t way_of(const Bucket& bucket, uint64_t key) {
    size_t found = kWays;
#pragma GCC unroll 8
    for (size_t way = 0; way < kWays; ++way) found -= bucket.marks[way] == mark_of(key) ? kWays - way : 0;
    return found;
  }
  static size_t oldest_way(const Bucket& bucket) {
    uint64_t oldest = UINT64_MAX;
#pragma GCC unroll 8
    for (size_t way = 0; way < kWays; ++way) oldest = std::min(oldest, bucket.seconds[way] * uint64_t{kWays} + way);
    return oldest % kWays;
  }

  std::array<Bucket, kCapacity / kWays> buckets_{};
  // This says, for each bucket, whether it has dropped an entry to make room.
  std::array<bool, kCapacity / kWays> has_dropped_{};
};

}  // namespace sardine
