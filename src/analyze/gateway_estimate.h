#pragma once

#include "analyze/redis_model.h"
#include "analyze/tally.h"

namespace sardine::analyze {

// Estimates what a pattern's strings and small hashes would take in the gateway's default layout, on a server like the
// one they are in. That layout packs keys into hashes called buckets. Enough neighbouring keys get a bucket of their
// own, and the others share buckets called leaves.
struct GatewayEstimate {
  // Codes the pattern's sample as the gateway would, and scales the result to all the pattern's keys.
  GatewayEstimate(const Tally& tally, const RedisModel& model);

  // Returns the bytes that all patterns share, such as the leaves' own keys. `entries` is the sum of `leaf_entries`
  // over all patterns.
  static double shared_bytes(double entries, const RedisModel& model);

  double bytes = 0;  // The pattern's own bytes, without its part of shared_bytes().
  // This is how many fields the pattern would add to the leaves.
  double leaf_entries = 0;
  // This is the fraction of the packed keys that have enough neighbours for their run to get a bucket of its own.
  double share_in_runs = 0;
};

}  // namespace sardine::analyze
