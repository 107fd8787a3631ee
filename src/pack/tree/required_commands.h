#pragma once

#include "client/client.h"
#include "pack/tree/tree.h"

namespace sardine::pack {

// Returns the commands that the default layout needs and that the backend lacks, or denies this user for the
// namespace's keys. A namespace with patterns needs a few more. Throws std::runtime_error if the backend fails.
std::vector<std::string> find_refused_commands(client::Client& client, Tree& tree, bool has_patterns);

}  // namespace sardine::pack
