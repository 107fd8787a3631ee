#pragma once

#include "base/function_ref.h"
#include "net/socket.h"

namespace sardine::net {

// Receives the snapshot that a primary sends after +FULLRESYNC, and passes it to `take` in pieces. Whatever arrives
// after it is left in `inbox`. Throws Error if the socket fails or no snapshot comes.
void download_snapshot(Socket& socket, Buffer& inbox, FunctionRef<void(Bytes piece)> take);

}  // namespace sardine::net
