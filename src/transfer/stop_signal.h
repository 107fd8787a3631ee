#pragma once

namespace sardine::transfer {

// Makes the first SIGINT or SIGTERM only a request to stop. A second one ends the process.
void catch_stop_signals();
bool is_stop_requested();
// Throws std::runtime_error if a stop has been requested.
void throw_if_stop_requested();

}  // namespace sardine::transfer
