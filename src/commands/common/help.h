#pragma once

#include <cstddef>

#include "engine/call.h"

namespace sardine {

struct Call;

// Handles every "parent|help" subcommand, by listing the parent's subcommands from the command table.
void help(Call& c);

// Throws an error that points to HELP if more than `arguments` arguments remain. It is for subcommands whose arity sets
// no upper bound.
void expect_at_most(const Call& c, size_t arguments);

}  // namespace sardine
