#pragma once

#include <array>

#include "engine/engine.h"

namespace sardine {

// The figures in INFO about the process, and the rates, which must be watched over time.
class Vitals {
 public:
  Vitals(Engine& engine, std::string run_id);

  // Call about ten times a second.
  void sample();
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

  Engine& engine_;
  HostReport report_;
  int64_t started_us_;
  std::array<Sample, 16> samples_;
  size_t oldest_ = 0;
};

}  // namespace sardine
