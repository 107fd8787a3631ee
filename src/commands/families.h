#pragma once

#include <vector>

#include "engine/command.h"

namespace sardine {

// Each is defined, with its handlers, in the file of that name.
CommandFamily string_commands();
CommandFamily keyspace_commands();
CommandFamily expiry_commands();
CommandFamily transaction_commands();
CommandFamily connection_commands();

std::vector<CommandFamily> all_command_families();

}  // namespace sardine
