#pragma once

#include "base/function_ref.h"
#include "client/client.h"
#include "pack/key_patterns.h"

namespace sardine::pack {

// Returns whether a process has recorded the format version in the namespace. Throws std::runtime_error if the backend
// fails.
bool is_started(client::Client& client, Bytes name_space);
// Returns true if the namespace is new and the backend's database holds keys from outside it. A namespace is new until
// a process has recorded the format version in it. It writes nothing. Throws std::runtime_error if the backend fails.
bool is_new_among_other_keys(client::Client& client, Bytes name_space);

// Calls `visit` with the names of the plain strings and hashes that match, some at a time and never none, until it
// returns false. Throws std::runtime_error if the backend fails.
void scan_packable_keys(client::Client& client, Bytes own_prefix, const KeyPatterns& patterns,
                        FunctionRef<bool(std::span<const Bytes> keys)> visit);

}  // namespace sardine::pack
