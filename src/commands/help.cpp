#include "commands/help.h"

#include <fmt/core.h>

#include "engine/call.h"

namespace sardine {

void help(Call& c) {
  const Command& parent = *c.engine.commands().find(c.command.name.substr(0, c.command.name.find('|')));
  c.reply.array(1 + 2 * parent.subcommands.size());
  c.reply.status(fmt::format("{} <subcommand> [argument...], where the subcommand is one of:", uppercase(parent.name)));
  for (const Command& child : parent.subcommands) {
    const std::string name = uppercase(child.name.substr(parent.name.size() + 1));
    c.reply.status(child.doc.syntax.empty() ? name : fmt::format("{} {}", name, child.doc.syntax));
    c.reply.status(fmt::format("    {}", child.doc.summary));
  }
}

}  // namespace sardine
