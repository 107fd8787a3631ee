#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "base/lanes.h"

namespace sardine {

// Remembers, to the second, when the few thousand most recently used keys were used. Its size is fixed, so it costs
// nothing for each key, and in a small database it covers them all. A key is given as a 64-bit hash.
class RecentUses {
 public:
  static constexpr size_t kCapacity = 8192;

  // Records a use of the key. If its bucket is full, the entry that was recorded longest ago is dropped.
  void note(uint64_t key, uint32_t second) {
    Bucket& bucket = buckets_[key % buckets_.size()];
    if (const size_t way = way_of(bucket, key); way < kWays) {
      if (bucket.seconds[way] == second) return;
      remove(bucket, way);
    }
    has_dropped_[key % buckets_.size()] |= bucket.marks.back() != 0;
    push_front(bucket.marks, mark_of(key));
    push_front(bucket.seconds, second);
  }

  void forget(uint64_t key) {
    Bucket& bucket = buckets_[key % buckets_.size()];
    if (const size_t way = way_of(bucket, key); way < kWays) remove(bucket, way);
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

  using Ways = std::array<uint32_t, kWays>;
  using FourWays = uint32_t __attribute__((vector_size(16)));

  // The entry that was recorded last is first, and the empty ones are at the end.
  struct alignas(64) Bucket {
    Ways marks;
    Ways seconds;
  };

  // Returns the part of the key's hash that a bucket keeps. It is never 0, which marks an empty entry.
  static uint32_t mark_of(uint64_t key) { return static_cast<uint32_t>(key >> 32) | 1U; }
  static FourWays four_from(const Ways& ways, size_t way) {
    return load<FourWays>(reinterpret_cast<const char*>(&ways[way]));
  }
  // Returns the key's position in the bucket, or kWays if it is not there.
  static size_t way_of(const Bucket& bucket, uint64_t key) {
    const auto bytes_that_match = [&](size_t way) {
      return uint64_t{lanes::to_bits(std::bit_cast<lanes::Mask16>(four_from(bucket.marks, way) == mark_of(key)))};
    };
    const uint64_t matches = bytes_that_match(0) | bytes_that_match(4) << 16 | uint64_t{1} << 32;
    return static_cast<size_t>(std::countr_zero(matches)) / sizeof(uint32_t);
  }
  static void push_front(Ways& ways, uint32_t added) {
    const FourWays first = four_from(ways, 0);
    const FourWays shifted_last = four_from(ways, 3);
    store(reinterpret_cast<char*>(&ways[4]), shifted_last);
    store(reinterpret_cast<char*>(&ways[1]), first);
    ways[0] = added;
  }
  static void remove(Bucket& bucket, size_t way) {
    for (Ways* ways : {&bucket.marks, &bucket.seconds}) {
      std::shift_left(ways->begin() + way, ways->end(), 1);
      ways->back() = 0;
    }
  }

  std::array<Bucket, kCapacity / kWays> buckets_{};
  // This says, for each bucket, whether it has dropped an entry to make room.
  std::array<bool, kCapacity / kWays> has_dropped_{};
};

}  // namespace sardine
