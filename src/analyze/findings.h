// Finds what wastes memory in the analysed server as it is today, and says what to do about it in that server.
#pragma once

#include "analyze/client_compression.h"
#include "analyze/gateway_estimate.h"
#include "analyze/report.h"
#include "analyze/survey.h"

namespace sardine::analyze {

// Adds findings about unsupported types, fragmentation and giant keys to the report. The modelled sizes are multiplied
// by `correction`. Keys are masked unless `shows_keys` is true.
void find_in_server(const Survey& survey, double correction, bool shows_keys, Report& report);
// Adds a finding about a pattern whose values the client compresses. `line` must already have the pattern's sizes.
void note_client_compression(const ClientCompression& compression, const Line& line, Report& report);
// Adds findings about one pattern to the report: hashes just past a listpack limit, and keys that would fit in a bitmap
// or in buckets, which are hashes that each hold many keys. `line` must already have the pattern's sizes.
void find_in_pattern(const Tally& tally, const GatewayEstimate& gateway, const Line& line, Report& report);

}  // namespace sardine::analyze
