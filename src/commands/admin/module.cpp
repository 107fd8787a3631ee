// Sardine has no modules. Clients ask which are loaded, and ACL files name these commands.
#include "commands/common/help.h"
#include "commands/families.h"
#include "engine/call.h"

namespace sardine {
namespace {

void list(Call& c) { c.reply.array(0); }

void refuse(Call& /*c*/) { throw CommandError("ERR MODULE command not allowed. Sardine does not support modules."); }

constexpr Command refused(Bytes name, int arity) {
  return {.name = name,
          .run = refuse,
          .arity = arity,
          .flags = kAdmin | kNoScript | kNoAsyncLoading,
          .doc = {"", "Fails: there are no modules."}};
}

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "module|list", .run = list, .arity = 2, .flags = kAdmin | kNoScript,
     .doc = {"", "Returns an empty list."}},
    refused("module|load", -3),
    refused("module|loadex", -3),
    refused("module|unload", 3),
    {.name = "module|help", .run = help, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "module", .arity = -2, .doc = {"", "Reports that there are no modules."}, .subcommands = kSubcommands},
};
// clang-format on

}  // namespace

CommandFamily module_commands() { return {"server", kCommands}; }

}  // namespace sardine
