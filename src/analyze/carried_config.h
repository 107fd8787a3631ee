#pragma once

#include <span>

#include "client/client.h"

namespace sardine::analyze {

// Throws std::runtime_error if there is a file at the path that write_config() did not write.
void check_config_path(const std::string& path);
// Writes a config file for sardine-server with the server's settings and users, for its owner alone to read. Its
// comments say what could not be read or carried over. `skipped` becomes load-skip.
void write_config(client::Client& server, std::span<const std::string> skipped, const std::string& path);

}  // namespace sardine::analyze
