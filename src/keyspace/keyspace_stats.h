#pragma once

#include <cstdint>

namespace sardine {

// Counts what happens to keys, for INFO. CONFIG RESETSTAT sets these back to zero.
struct KeyspaceStats {
  uint64_t keyspace_hits = 0;
  uint64_t keyspace_misses = 0;
  uint64_t expired_keys = 0;
  uint64_t expired_subkeys = 0;
  uint64_t evicted_keys = 0;
  uint64_t load_skipped_keys = 0;
  uint64_t load_skipped_commands = 0;
  int64_t longest_housekeeping_slice_us = 0;
};

}  // namespace sardine
