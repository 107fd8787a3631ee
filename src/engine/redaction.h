// Hides passwords in the requests that MONITOR and SLOWLOG show.
#pragma once

#include <vector>

#include "engine/command.h"

namespace sardine {

// Returns a copy of the request with its secrets hidden, and with the command under its original name. The words point
// into the request.
std::vector<Bytes> without_secrets(const Command& command, Words request);

// These two are for writing a Command::redact. The first hides `count` words from position `first`, or as many as there
// are. The second hides `count` words after each place where the keyword stands.
void redact_words(std::span<Bytes> request, size_t first, size_t count = SIZE_MAX);
void redact_after(std::span<Bytes> request, Bytes keyword, size_t count);

}  // namespace sardine
