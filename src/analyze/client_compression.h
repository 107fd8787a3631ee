#pragma once

#include <optional>

#include "analyze/tally.h"

namespace sardine::analyze {

// Describes the values of a pattern that their client has compressed.
struct ClientCompression {
  std::set<Bytes> formats;  // Such as "zlib".
  double share_of_keys = 0;
  // This is what the pattern would take in sardine-server if the client did not compress.
  double bytes_without = 0;
};

// Looks in the pattern's sample for strings, fields and list elements that hold zlib, gzip, zstd or Snappy. Returns
// nothing if they are too few to matter. Deadlines count from `now_ms`.
std::optional<ClientCompression> find_client_compression(const Tally& tally, int64_t now_ms);

}  // namespace sardine::analyze
