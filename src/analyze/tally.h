#pragma once

#include <array>
#include <set>

#include "analyze/sample.h"

namespace sardine::analyze {

// Holds what is known about one pattern of key names. Every key is counted, and the other sums are over the keys whose
// values were read.
struct Tally {
  Tally& operator+=(const Tally& other);

  // Scales a sum over the keys that were read to an estimate for all the keys.
  double scaled(size_t sum) const {
    return read_keys == 0 ? 0 : static_cast<double>(sum) * static_cast<double>(keys) / static_cast<double>(read_keys);
  }

  size_t keys = 0;
  size_t read_keys = 0;
  size_t keys_with_deadline = 0;
  std::set<Type> types;
  size_t collections = 0;  // The lists, sets, sorted sets and streams, which the gateway does not pack.
  // This is the memory that the keys take today, as RedisModel estimates it.
  size_t redis_bytes = 0;
  size_t weight = 0;  // The sum of the weights, as SampledKey::weight() defines them.
  // The gateway packs strings and small hashes, whose weight is summed here. Other keys stay as they are, so
  // `unpackable_bytes` sums the memory that they take today.
  size_t packable_weight = 0;
  size_t unpackable_bytes = 0;

  // These sums describe the hashes that higher limits would keep as listpacks.
  struct {
    size_t keys = 0;
    // This is the memory that they would save as listpacks.
    size_t saved_bytes = 0;
    size_t most_fields = 0;
    // This is the size of their longest name or value.
    size_t longest = 0;
  } near_misses;

  // `texts` holds hash codes of the distinct string values. It stops growing at three, which is enough to show that the
  // values would not fit in a bitmap.
  static constexpr size_t kMostTextsNoted = 3;
  std::set<size_t> texts;

  KeySample sample;
};

}  // namespace sardine::analyze
