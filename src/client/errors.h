// These functions classify an error reply by its text, to tell what became of the request.
#pragma once

#include "base/bytes.h"

namespace sardine::client {

// The errors that the client makes when a server does not answer start with one of these.
inline constexpr Bytes kUnavailableError = "ERR The backend is not available: ";
inline constexpr Bytes kInDoubtError = "ERR The write may or may not have been applied: ";

// Returns whether the server did not run the request, and may well run it if it is sent again soon.
bool is_transient(Bytes error);
// Returns whether an error for which is_transient() holds is in the server's words, and so was not made by a script.
bool is_in_servers_words(Bytes error);
// Returns whether the request failed because of the state of its server or of the link, so that another request would
// fare no better.
bool is_outage(Bytes error);
// Returns whether the server denies this user the command or its key, or does not know the command.
bool is_forbidden(Bytes error);

}  // namespace sardine::client
