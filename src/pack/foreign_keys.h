#pragma once

#include "client/client.h"

namespace sardine::pack {

// Whether the namespace has not been started yet, and the backend's database holds keys from outside it. It writes
// nothing. Throws std::runtime_error.
bool is_new_among_other_keys(client::Client& client, Bytes name_space);

}  // namespace sardine::pack
