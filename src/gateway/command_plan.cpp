#include "gateway/command_plan.h"

#include <algorithm>

#include "commands/families.h"

namespace sardine::gateway {
namespace {

using enum Handling;

// The table has a row for each command that is handled specially. A row also covers the command's subcommands.
constexpr CommandPlan kSpecialCommands[] = {
    {.name = "auth", .handling = kLocal},
    {.name = "client|getname", .handling = kLocal},
    {.name = "client|id", .handling = kLocal},
    {.name = "client|info", .handling = kLocal},
    {.name = "client|list", .handling = kLocal},
    {.name = "client|setinfo", .handling = kLocal},
    {.name = "client|setname", .handling = kLocal},
    {.name = "command", .handling = kLocal},
    {.name = "echo", .handling = kLocal},
    {.name = "hello", .handling = kLocal},
    {.name = "ping", .handling = kLocal},
    {.name = "quit", .handling = kLocal},
    {.name = "reset", .handling = kLocal},
    {.name = "select", .handling = kLocal},
    {.name = "time", .handling = kLocal},
    {.name = "info", .handling = kInfo},

    {.name = "get", .handling = kOneKey, .shortcut = Shortcut::kGet},
    {.name = "set", .handling = kOneKey, .shortcut = Shortcut::kSet},
    {.name = "move", .handling = kUnsupported},

    {.name = "hget", .handling = kOneHash, .shortcut = Shortcut::kHget},
    {.name = "hmget", .handling = kOneHash, .shortcut = Shortcut::kHmget},
    {.name = "hgetall", .handling = kOneHash, .shortcut = Shortcut::kHgetall, .large_row_reply = LargeRowReply::kMap},
    {.name = "hset", .handling = kOneHash, .shortcut = Shortcut::kHset, .pairs = Pairs::kFieldsAndValues},
    {.name = "hmset", .handling = kOneHash, .shortcut = Shortcut::kHmset, .pairs = Pairs::kFieldsAndValues},
    {.name = "hdel", .handling = kOneHash, .deletes_fields = true},
    {.name = "hincrby", .handling = kOneHash, .large_row_reply = LargeRowReply::kInteger},
    {.name = "hrandfield", .handling = kOneHash, .large_row_reply = LargeRowReply::kPairsIfWithValues},

    {.name = "mget",
     .handling = kEachKey,
     .shortcut = Shortcut::kGetIfString,
     .merge = Merge::kArray,
     .per_key_name = "get"},
    {.name = "mset",
     .handling = kEachKey,
     .shortcut = Shortcut::kSet,
     .pairs = Pairs::kKeysAndValues,
     .merge = Merge::kOk,
     .per_key_name = "set"},
    {.name = "del", .handling = kEachKey, .merge = Merge::kSum},
    {.name = "unlink", .handling = kEachKey, .merge = Merge::kSum},
    {.name = "exists", .handling = kEachKey, .merge = Merge::kSum},
    {.name = "touch", .handling = kEachKey, .merge = Merge::kSum},

    {.name = "rename", .handling = kSeveralKeys, .transfer = Transfer::kMovesValue},
    {.name = "renamenx", .handling = kSeveralKeys, .transfer = Transfer::kMovesValue},
    {.name = "copy", .handling = kSeveralKeys, .transfer = Transfer::kCopiesValue},
    {.name = "msetex", .handling = kSeveralKeys},
    {.name = "msetnx", .handling = kSeveralKeys},
    {.name = "lcs", .handling = kSeveralKeys},
    {.name = "bitop", .handling = kSeveralKeys},

    {.name = "scan", .handling = kKeyspace, .keyspace_action = KeyspaceAction::kScan},
    {.name = "keys", .handling = kKeyspace, .keyspace_action = KeyspaceAction::kListKeys},
    {.name = "dbsize", .handling = kKeyspace, .keyspace_action = KeyspaceAction::kCountKeys},
    {.name = "randomkey", .handling = kKeyspace, .keyspace_action = KeyspaceAction::kRandomKey},
    {.name = "flushdb", .handling = kKeyspace, .keyspace_action = KeyspaceAction::kFlush},
    {.name = "flushall", .handling = kKeyspace, .keyspace_action = KeyspaceAction::kFlush},
};

// Returns the command's row of the table. A command without a row is supported if its first argument is a key.
CommandPlan plan_for(const ListedCommand& listed) {
  const Command& command = *listed.command;
  for (const Bytes name : {command.name, command.top_name()}) {
    const auto* row = std::ranges::find(kSpecialCommands, name, &CommandPlan::name);
    if (row != std::end(kSpecialCommands)) return *row;
  }
  if (command.keys[0].first != 1) return {.handling = kUnsupported};
  return {.handling = listed.group == "hash" ? kOneHash : kOneKey};
}

}  // namespace

std::vector<CommandFamily> command_families() {
  return {string_commands(),     bitmap_commands(), hash_commands(),   keyspace_commands(), expiry_commands(),
          connection_commands(), client_commands(), server_commands(), info_commands(),     command_commands()};
}

CommandPlans::CommandPlans(const CommandTable& commands) : commands_(commands) {
  plans_.reserve(commands.all().size());
  for (const ListedCommand& listed : commands.all()) {
    CommandPlan& plan = plans_.emplace_back(plan_for(listed));
    plan.name = listed.command->name;
    plan.command = listed.command;
  }
  for (CommandPlan& plan : plans_) {
    plan.per_key = plan.per_key_name.empty() ? &plan : &of(*commands.find(plan.per_key_name));
  }
}

}  // namespace sardine::gateway
