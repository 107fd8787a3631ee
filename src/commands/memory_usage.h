#pragma once

#include "engine/engine.h"

namespace sardine {

// Where the memory is, for INFO and MEMORY STATS. The parts of `used` are the dataset, the clients and the overhead.
struct MemoryUsage {
  explicit MemoryUsage(Engine& engine);

  size_t overhead() const { return used - std::min(used, dataset); }
  static double share(size_t part, size_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  }

  HostReport host;
  size_t keys = 0;
  size_t used = 0;
  size_t peak = 0;
  size_t clients = 0;
  size_t spilled = 0;
  size_t learned = 0;   // Templates and models.
  size_t dataset = 0;   // The arena, the databases' directories, and what is learned.
  size_t pointers = 0;  // The part of that which only says where other parts are.
};

}  // namespace sardine
