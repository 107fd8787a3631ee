#include "commands/common/help.h"

#include <fmt/core.h>

#include "engine/call.h"

namespace sardine {

void help(Call& c) {
  const Command& parent = *c.engine.commands().find_original(c.command.top_name())->command;
  c.reply.array(1 + 2 * parent.subcommands.size());
  c.reply.status(fmt::format("{} <subcommand> [argument...], where the subcommand is one of:", uppercase(parent.name)));
  for (const Command& child : parent.subcommands) {
    const std::string name = uppercase(child.name.substr(parent.name.size() + 1));
    c.reply.status(child.doc.syntax.empty() ? name : fmt::format("{} {}", name, child.doc.syntax));
    c.reply.status(fmt::format("    {}", child.doc.summary));
  }
}

void expect_at_most(const Call& c, size_t arguments) {
  if (c.args.size() <= arguments) return;
  throw CommandError(fmt::format("ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.",
                                 c.request[1], uppercase(c.command.top_name())));
}

}  // namespace sardine
