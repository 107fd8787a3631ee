#pragma once

#include "client/client.h"

namespace sardine::pack {

// Returns whether a process has recorded the format version in the namespace. Throws std::runtime_error if the backend
// fails.
bool is_started(client::Client& client, Bytes name_space);
// Returns true if the namespace is new and the backend's database holds keys from outside it. A namespace is new until
// a process has recorded the format version in it. It writes nothing. Throws std::runtime_error if the backend fails.
bool is_new_among_other_keys(client::Client& client, Bytes name_space);

}  // namespace sardine::pack
