#pragma once

#include <span>

#include "analyze/report.h"
#include "analyze/usage.h"

namespace sardine::analyze {

// Holds the sums over all patterns that a verdict depends on.
struct DataSize {
  double sardine_bytes = 0;
  double plain_bytes = 0;  // Of the keys' and values' own text.
  double collections = 0;  // See Tally.
};

// Foreign types and commands that are among `skipped` do not count against the switch.
Verdict judge(const Usage& usage, const DataSize& size, std::span<const std::string> skipped);

}  // namespace sardine::analyze
