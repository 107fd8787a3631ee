#pragma once

#include <deque>

#include "base/random.h"
#include "config/settings.h"
#include "keyspace/database.h"
#include "keyspace/upkeep/housekeeper.h"
#include "keyspace/upkeep/memory_limit.h"

namespace sardine {

// Holds the random numbers that a keyspace starts from. Tests give fixed ones, so that they can be repeated.
struct Seeds {
  HashSecret hash_secret;
  uint64_t random;
};

// Owns all the stored data: the numbered databases, their memory limit and their background work. It knows nothing of
// clients or commands, and must be used from one thread.
struct Keyspace : DatabaseContext {
  // The settings and the clock must outlive it. `measure_resident_bytes` returns the memory that the process takes.
  Keyspace(const Settings& current_settings, Clock& source_of_time, const Seeds& seeds,
           std::function<size_t()> measure_resident_bytes);
  Keyspace(const Keyspace&) = delete;
  Keyspace& operator=(const Keyspace&) = delete;

  const Settings& settings;
  Clock& clock;
  Random random;
  std::deque<Database> databases;
  MemoryLimit memory;
  Housekeeper housekeeper;
};

}  // namespace sardine
