#pragma once

#include <string>

#include "engine/notify/notifier.h"

namespace sardine {

// Returns the session's line in CLIENT LIST, without a line ending.
std::string describe_client(Notifier& notifier, const Session& session, int64_t now_ms);

// Returns the `flags` field of that line.
std::string flag_letters(Notifier& notifier, const Session& session);

}  // namespace sardine
