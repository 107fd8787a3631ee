#pragma once

#include "gateway/options.h"
#include "pack/layout.h"

namespace sardine::gateway {

// Checks that the backend suits the options, records them in the namespace, and returns its layout. Throws
// std::runtime_error with what to do if they do not suit, and has then changed no key.
std::unique_ptr<pack::Layout> open_layout(client::Client& client, const Options& options);

}  // namespace sardine::gateway
