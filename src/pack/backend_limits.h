#pragma once

#include "client/client.h"

namespace sardine::pack {

// Says how large a hash can be and still stay a listpack, which is Redis's compact encoding. The limits are the lowest
// that any primary has.
struct BackendLimits {
  static constexpr size_t kMostEntriesTried = 1024;

  // Finds the limits by trial, since managed servers have no CONFIG. On each primary, a script fills and then deletes a
  // hash whose name starts with `key_prefix`. Throws Error if a primary cannot run the script.
  static BackendLimits probe(client::Client& client, Bytes key_prefix = "sardine");

  size_t entries = kMostEntriesTried;  // hash-max-listpack-entries, up to kMostEntriesTried.
  size_t value_bytes = SIZE_MAX;       // hash-max-listpack-value.
};

}  // namespace sardine::pack
