#pragma once

#include "base/words.h"
#include "net/socket.h"

namespace sardine::net {

// Sends a request, waits for its RESP2 reply, and returns the reply's bytes. Whatever arrives after the reply is left
// in `inbox`. Throws std::runtime_error if the socket fails, or the reply is malformed or longer than
// `max_reply_bytes`.
std::string request(Socket& socket, Words words, Buffer& inbox, size_t max_reply_bytes = SIZE_MAX);

// Waits until `inbox` starts with something other than a newline, and drops the newlines before that. A primary sends
// newlines while it has nothing to say.
void skip_newlines(Socket& socket, Buffer& inbox);

}  // namespace sardine::net
