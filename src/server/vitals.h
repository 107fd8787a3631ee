#pragma once

#include <array>

#include "base/clock.h"
#include "engine/host.h"
#include "engine/stats/client_stats.h"

namespace sardine {

// Gathers what INFO says about the process, including the rates of commands and bytes, which have to be sampled.
class Vitals {
 public:
  Vitals(const Settings& settings, Clock& clock, const ClientStats& stats, std::string run_id);

  // Records the counters, for working out rates. Call it about ten times a second.
  void sample();
  // Returns the current figures. The rates cover about the last one and a half seconds.
  HostReport report();

 private:
  struct Sample {
    int64_t steady_us = 0;
    uint64_t commands = 0;
    uint64_t input_bytes = 0;
    uint64_t output_bytes = 0;
    uint64_t replication_input_bytes = 0;
    uint64_t replication_output_bytes = 0;
  };

  Sample take_sample();

  const Settings& settings_;
  Clock& clock_;
  const ClientStats& stats_;
  HostReport report_;
  int64_t started_us_;
  std::array<Sample, 16> samples_;
  size_t oldest_ = 0;  // This is the position of the oldest sample in the ring `samples_`.
};

}  // namespace sardine
