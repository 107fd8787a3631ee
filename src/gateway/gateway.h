#pragma once

#include "gateway/options.h"

namespace sardine::gateway {

// Serves clients until SIGTERM or SIGINT. Throws std::runtime_error if the backend does not suit the options, or if it
// cannot listen.
void serve(const Options& options);

}  // namespace sardine::gateway
