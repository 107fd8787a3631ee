#pragma once

#include "engine/command.h"

namespace sardine {

// Returns the command's tips, which tell a Cluster's client where to send it and how to combine the replies.
std::vector<Bytes> tips_of(const Command& command);

}  // namespace sardine
