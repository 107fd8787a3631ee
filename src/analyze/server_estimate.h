#pragma once

#include "analyze/tally.h"

namespace sardine::analyze {

// Returns the bytes that a pattern's keys would take in sardine-server. It loads the pattern's sample into a keyspace,
// lets the codec learn, and scales the result to all the keys. Deadlines count from `now_ms`.
double bytes_in_server(const Tally& tally, int64_t now_ms);

}  // namespace sardine::analyze
