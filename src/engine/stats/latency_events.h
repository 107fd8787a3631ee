#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <string>

#include "base/bytes.h"

namespace sardine {

// Keeps the recent stalls of one LATENCY event. It has one sample, the longest, for each second that had any.
struct LatencySeries {
  static constexpr size_t kMaxSamples = 160;

  struct Sample {
    int64_t unix_seconds;
    int64_t duration_ms;
  };

  void add(Sample sample) {
    if (samples.empty() || samples.back().unix_seconds != sample.unix_seconds) samples.push_back(sample);
    if (samples.size() > kMaxSamples) samples.pop_front();
    samples.back().duration_ms = std::max(samples.back().duration_ms, sample.duration_ms);
    longest_ever_ms = std::max(longest_ever_ms, sample.duration_ms);
  }

  std::deque<Sample> samples;  // The oldest is first.
  int64_t longest_ever_ms = 0;
};

using LatencyEvents = std::map<std::string, LatencySeries, std::less<>>;

}  // namespace sardine
