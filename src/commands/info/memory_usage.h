#pragma once

#include "engine/call.h"

namespace sardine {

// Measures where the server's memory is, for INFO and MEMORY. Sizes are in bytes. `used` includes the dataset and the
// clients' buffers.
struct MemoryUsage {
  explicit MemoryUsage(const Call& c);

  // Returns the used memory that is not part of the dataset.
  size_t overhead() const { return used - std::min(used, dataset); }
  // Returns `part` divided by `whole`, or 0 if `whole` is 0.
  static double share(size_t part, size_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  }

  HostReport host;
  size_t keys = 0;
  size_t used = 0;
  size_t peak = 0;
  size_t clients = 0;   // Clients' buffers in memory.
  size_t spilled = 0;   // Clients' buffers on disk.
  size_t learned = 0;   // Templates and models.
  size_t dataset = 0;   // The arena, the databases' directories, and `learned`.
  size_t pointers = 0;  // The part of the dataset that only says where other parts are.
};

}  // namespace sardine
