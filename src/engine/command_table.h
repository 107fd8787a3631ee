#pragma once

#include <vector>

#include "engine/args.h"
#include "engine/command.h"

namespace sardine {

// Finds commands by name, in any case.
class CommandTable {
 public:
  explicit CommandTable(std::vector<CommandFamily> families);

  const std::vector<CommandFamily>& families() const { return families_; }

  const Command* find(Bytes name) const;
  static const Command* find_subcommand(const Command& parent, Bytes name);

  // The command or subcommand that a request names, if there is one. `words` is not empty.
  const Command* resolve(Words words) const {
    const Command* command = find(words[0]);
    if (command == nullptr || command->subcommands.empty() || words.size() == 1) return command;
    return find_subcommand(*command, words[1]);
  }

 private:
  static size_t first_slot(Bytes name);

  std::vector<CommandFamily> families_;
  std::array<const Command*, 1024> slots_{};  // Open addressing.
};

}  // namespace sardine
