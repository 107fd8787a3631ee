// What an error's text says about the request that got it.
#pragma once

#include "base/bytes.h"

namespace sardine::client {

// How the client's own errors start.
inline constexpr Bytes kUnavailableError = "ERR The backend is not available: ";
inline constexpr Bytes kInDoubtError = "ERR The write may or may not have been applied: ";

// Whether the server did not run the request, and may well run it if it is sent again soon.
bool is_passing(Bytes error);
// Whether the request failed for the state of its server or of the link, so that the next one would fare no better.
bool is_outage(Bytes error);
// Whether the server keeps the command or its key from this user.
bool is_forbidden(Bytes error);

}  // namespace sardine::client
