#include "base/glob.h"
#include "commands/common/help.h"
#include "commands/families.h"
#include "commands/info/command_description.h"
#include "engine/acl/categories.h"
#include "engine/call.h"
#include "engine/command_keys.h"

namespace sardine {
namespace {

using Listing = std::vector<ListedCommand>;

Listing commands_and_subcommands(Call& c) {
  Listing listing;
  for (const ListedCommand& listed : c.engine.commands().all()) {
    if (!listed.called.empty()) listing.push_back(listed);
  }
  return listing;
}

Listing top_level_commands(Call& c) {
  Listing listing = commands_and_subcommands(c);
  std::erase_if(listing, [](const ListedCommand& listed) { return listed.parent != nullptr; });
  return listing;
}

// Returns the commands that the arguments name, with a null entry for each unknown name. Without arguments, it returns
// all the top-level commands.
Listing named_commands(Call& c) {
  if (c.args.empty()) return top_level_commands(c);
  Listing named;
  for (const Bytes name : c.args.rest()) {
    const ListedCommand* found = c.engine.commands().find_original(name);
    named.push_back(found == nullptr || found->called.empty() ? ListedCommand{} : *found);
  }
  return named;
}

void info(Call& c) {
  const Listing named = named_commands(c);
  c.reply.array(named.size());
  for (const ListedCommand& listed : named) {
    if (listed.command == nullptr) {
      c.reply.null();
    } else {
      write_command_info(c.reply, listed);
    }
  }
}

void docs(Call& c) {
  Listing named = named_commands(c);
  std::erase_if(named, [](const ListedCommand& listed) { return listed.command == nullptr; });
  c.reply.map(named.size());
  for (const ListedCommand& listed : named) write_command_docs(c.reply, listed);
}

void count(Call& c) { c.reply.count(top_level_commands(c).size()); }

void filter(Args& args, Listing& listing) {
  if (args.take("pattern")) {
    const Glob glob(lowercase(args.next()));
    std::erase_if(listing, [&](const ListedCommand& listed) { return !glob.matches(listed.command->name); });
  } else if (args.take("aclcat")) {
    const std::string category = lowercase(args.next());
    std::erase_if(listing, [&](const ListedCommand& listed) { return !acl::is_in_category(listed, category); });
  } else if (args.take("module")) {
    args.next();
    listing.clear();
  } else {
    throw_syntax_error();
  }
}

void list(Call& c) {
  Listing listing = commands_and_subcommands(c);
  if (c.args.take("filterby", 2)) filter(c.args, listing);
  c.args.expect_end();
  c.reply.array(listing.size());
  for (const ListedCommand& listed : listing) c.reply.bulk(listed.command->name);
}

template <bool with_flags>
void getkeys(Call& c) {
  const Words request = c.args.rest();
  const Command* command = c.engine.commands().resolve(request);
  if (command == nullptr) return c.fail("ERR Invalid command specified");
  if (command->keys[0].first == 0 || command->keys[0].flags == kNotKey) {
    return c.fail("ERR The command has no key arguments");
  }
  if (!command->takes(request.size())) return c.fail("ERR Invalid number of arguments specified for command");

  const size_t mark = c.reply.mark();
  size_t found = 0;
  const bool valid = for_each_key(*command, request, [&](Bytes key, uint16_t flags) {
    if (with_flags) c.reply.array(2);
    c.reply.bulk(key);
    if (with_flags) write_key_flags(c.reply, flags & ~kKeyVariable);
    ++found;
  });
  // A script may name no keys.
  if (!valid || (found == 0 && !command->has(kNoScript))) {
    return c.fail("ERR Invalid arguments specified for command");
  }
  c.reply.array_at(mark, found);
}

constexpr CommandFlags kFlags = kLoading | kStale | kAclConnection;

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "command|count", .run = count, .arity = 2, .flags = kFlags,
     .doc = {"", "Counts the commands."}},
    {.name = "command|list", .run = list, .arity = -2, .flags = kFlags,
     .doc = {"[FILTERBY (MODULE name | ACLCAT category | PATTERN pattern)]", "Names the commands and subcommands."}},
    {.name = "command|info", .run = info, .arity = -2, .flags = kFlags,
     .doc = {"[name...]", "Gives the arity, flags and key positions of some commands, or of all."}},
    {.name = "command|docs", .run = docs, .arity = -2, .flags = kFlags,
     .doc = {"[name...]", "Gives the purpose and arguments of some commands, or of all."}},
    {.name = "command|getkeys", .run = getkeys<false>, .arity = -3, .flags = kFlags,
     .doc = {"command [argument...]", "Picks out the keys of a request."}},
    {.name = "command|getkeysandflags", .run = getkeys<true>, .arity = -3, .flags = kFlags,
     .doc = {"command [argument...]", "Picks out the keys of a request, with what it may do to each."}},
    {.name = "command|help", .run = help, .arity = 2, .flags = kFlags,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "command", .run = info, .arity = -1, .flags = kFlags,
     .doc = {"", "Describes the commands."}, .subcommands = kSubcommands},
};
// clang-format on

}  // namespace

CommandFamily command_commands() { return {"server", kCommands}; }

}  // namespace sardine
