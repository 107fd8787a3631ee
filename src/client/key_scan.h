#pragma once

#include "base/function_ref.h"
#include "client/client.h"

namespace sardine::client {

// Scans every primary, a page from each at a time, and passes the keys' names to `visit` until it returns false. The
// names are good only during that call. `options` are appended to each SCAN command. Returns false if a server does not
// allow SCAN, and throws std::runtime_error for other errors.
bool scan_keys(Client& client, std::span<const Bytes> options, FunctionRef<bool(std::span<const Bytes> keys)> visit);

}  // namespace sardine::client
