#pragma once

namespace sardine {

struct Call;

// The handler of every "parent|help" subcommand. It lists the parent's subcommands from the command table.
void help(Call& c);

}  // namespace sardine
