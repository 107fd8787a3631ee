#include "keyspace/keyspace.h"

#include <utility>

namespace sardine {

Keyspace::Keyspace(const Settings& current_settings, Clock& source_of_time, const Seeds& seeds,
                   std::function<size_t()> measure_resident_bytes)
    : DatabaseContext({.secret = seeds.hash_secret,
                       .start_ms = source_of_time.unix_us() / 1000,
                       .stress = current_settings.stress_store,
                       .settings = &current_settings},
                      source_of_time),
      settings(current_settings),
      clock(source_of_time),
      random(seeds.random),
      memory(settings, std::move(measure_resident_bytes), *this, databases, random),
      housekeeper(*this, databases, memory, clock) {
  for (size_t index = 0; std::cmp_less(index, settings.databases); ++index) databases.emplace_back(*this, index);
  if (settings.cluster_enabled) slots = std::make_unique<SlotIndex>();
}

}  // namespace sardine
