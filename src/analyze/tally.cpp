#include "analyze/tally.h"

#include <algorithm>

namespace sardine::analyze {

Tally& Tally::operator+=(const Tally& other) {
  keys += other.keys;
  read_keys += other.read_keys;
  keys_with_deadline += other.keys_with_deadline;
  types.insert(other.types.begin(), other.types.end());
  collections += other.collections;
  redis_bytes += other.redis_bytes;
  weight += other.weight;
  packable_weight += other.packable_weight;
  unpackable_bytes += other.unpackable_bytes;
  near_misses.keys += other.near_misses.keys;
  near_misses.saved_bytes += other.near_misses.saved_bytes;
  near_misses.most_fields = std::max(near_misses.most_fields, other.near_misses.most_fields);
  near_misses.longest = std::max(near_misses.longest, other.near_misses.longest);
  if (texts.size() < kMostTextsNoted) texts.insert(other.texts.begin(), other.texts.end());
  sample += other.sample;
  return *this;
}

}  // namespace sardine::analyze
