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
    {.name = "time", .handling = kLocal},
    {.name = "reset", .handling = kReset},
    {.name = "select", .handling = kSelect},
    {.name = "info", .handling = kInfo},

    {.name = "multi", .handling = kMulti},
    {.name = "exec", .handling = kExec},
    {.name = "discard", .handling = kDiscard},
    {.name = "watch", .handling = kWatch},
    {.name = "unwatch", .handling = kUnwatch},
    {.name = "eval", .handling = kScript},
    {.name = "eval_ro", .handling = kScript},
    {.name = "evalsha", .handling = kScript, .source_form = "eval"},
    {.name = "evalsha_ro", .handling = kScript, .source_form = "eval_ro"},
    {.name = "script|load", .handling = kScriptLibrary},
    {.name = "script|exists", .handling = kScriptLibrary},
    {.name = "script|flush", .handling = kScriptLibrary},
    {.name = "script", .handling = kRefused},
    {.name = "function|load", .handling = kEveryPrimary},
    {.name = "function|delete", .handling = kEveryPrimary},
    {.name = "function|flush", .handling = kEveryPrimary},
    {.name = "function|restore", .handling = kEveryPrimary},
    {.name = "function|kill", .handling = kRefused},

    {.name = "subscribe", .handling = kSubscription},
    {.name = "psubscribe", .handling = kSubscription},
    {.name = "ssubscribe", .handling = kSubscription},
    {.name = "unsubscribe", .handling = kSubscription},
    {.name = "punsubscribe", .handling = kSubscription},
    {.name = "sunsubscribe", .handling = kSubscription},
    {.name = "publish", .handling = kPlain, .publishes = true},
    {.name = "spublish", .handling = kPlain, .publishes = true},
    {.name = "wait", .handling = kWait},
    {.name = "waitaof", .handling = kWait},
    {.name = "memory|usage", .handling = kPlain},
    {.name = "sort", .handling = kPlain, .has_key_patterns = true},
    {.name = "sort_ro", .handling = kPlain, .has_key_patterns = true},
    {.name = "move", .handling = kPlain},
    {.name = "migrate", .handling = kRefused},

    {.name = "get", .handling = kOneKey, .shortcut = Shortcut::kGet},
    {.name = "set", .handling = kOneKey, .shortcut = Shortcut::kSet, .text_need = TextNeed::kAllIfGet},
    {.name = "setex", .handling = kOneKey, .text_need = TextNeed::kNone},
    {.name = "psetex", .handling = kOneKey, .text_need = TextNeed::kNone},
    {.name = "setnx", .handling = kOneKey, .text_need = TextNeed::kNone},
    {.name = "strlen", .handling = kOneKey, .text_need = TextNeed::kSize},
    {.name = "getrange", .handling = kOneKey, .text_need = TextNeed::kGetrange},
    {.name = "substr", .handling = kOneKey, .text_need = TextNeed::kGetrange},
    {.name = "setrange", .handling = kOneKey, .text_need = TextNeed::kSetrange},
    {.name = "append", .handling = kOneKey, .text_need = TextNeed::kAppend},
    {.name = "getbit", .handling = kOneKey, .text_need = TextNeed::kGetbit},
    {.name = "setbit", .handling = kOneKey, .text_need = TextNeed::kGetbit},
    {.name = "bitcount", .handling = kOneKey, .text_need = TextNeed::kBitcount},
    {.name = "bitpos", .handling = kOneKey, .text_need = TextNeed::kBitpos},
    {.name = "bitfield", .handling = kOneKey, .text_need = TextNeed::kBitfield},
    {.name = "bitfield_ro", .handling = kOneKey, .text_need = TextNeed::kBitfield},

    {.name = "hget", .handling = kOneHash, .shortcut = Shortcut::kHget},
    {.name = "hmget", .handling = kOneHash, .shortcut = Shortcut::kHmget},
    {.name = "hgetall", .handling = kOneHash, .shortcut = Shortcut::kHgetall, .large_row_reply = LargeRowReply::kMap},
    {.name = "hset", .handling = kOneHash, .shortcut = Shortcut::kHset, .pairs = Pairs::kFieldsAndValues},
    {.name = "hmset", .handling = kOneHash, .shortcut = Shortcut::kHmset, .pairs = Pairs::kFieldsAndValues},
    {.name = "hdel", .handling = kOneHash, .deletes_fields = true},
    {.name = "hincrby", .handling = kOneHash, .large_row_reply = LargeRowReply::kInteger},
    {.name = "hrandfield", .handling = kOneHash, .large_row_reply = LargeRowReply::kPairsIfWithValues},

    {.name = "mget", .handling = kEachKey, .merge = Merge::kStrings, .per_key_name = "get"},
    {.name = "mset", .handling = kEachKey, .pairs = Pairs::kKeysAndValues, .merge = Merge::kOk, .per_key_name = "set"},
    {.name = "del", .handling = kEachKey, .merge = Merge::kSum, .erases = true},
    {.name = "unlink", .handling = kEachKey, .merge = Merge::kSum, .erases = true},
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
    {.name = "flushall", .handling = kKeyspace, .keyspace_action = KeyspaceAction::kFlushAll},
};

// Returns whether the command is in one of the families that need nothing but strings, hashes and keys' deadlines.
bool suits_packed_keys(const Command& command) {
  const auto has_it = [&](const CommandFamily& family) {
    return std::ranges::any_of(family.commands, [&](const Command& member) { return &member == &command; });
  };
  return std::ranges::any_of(
      std::array{string_commands(), bitmap_commands(), hash_commands(), keyspace_commands(), expiry_commands()},
      has_it);
}

// Returns the command's row of the table, or else a plan that follows from its family.
CommandPlan plan_for(const ListedCommand& listed) {
  const Command& command = *listed.command;
  for (const Bytes name : {command.name, command.top_name()}) {
    const auto* row = std::ranges::find(kSpecialCommands, name, &CommandPlan::name);
    if (row != std::end(kSpecialCommands)) return *row;
  }
  if (suits_packed_keys(command)) return {.handling = listed.group == "hash" ? kOneHash : kOneKey};
  const bool is_for_data = listed.group != "server" && listed.group != "cluster" && listed.group != "connection";
  return {.handling = is_for_data && !command.has(kAdmin) ? kPlain : kRefused};
}

}  // namespace

bool CommandPlan::ignores_text(Words words) const {
  if (text_need != TextNeed::kAllIfGet) return text_need == TextNeed::kNone;
  // The other options that look at the value all start with IF.
  const auto needs_text = [](Bytes word) {
    return equals_ignoring_case(word, "get") || equals_ignoring_case(word.substr(0, 2), "if");
  };
  return std::ranges::none_of(words.subspan(3), needs_text);
}

CommandPlans::CommandPlans(const CommandTable& commands) : commands_(commands) {
  plans_.reserve(commands.all().size());
  for (const ListedCommand& listed : commands.all()) {
    CommandPlan& plan = plans_.emplace_back(plan_for(listed));
    plan.name = listed.command->name;
    plan.command = listed.command;
    if (listed.group == "generic" || listed.group == "hash") plan.text_need = TextNeed::kNone;
    if (!plan.runs_on_packed_keys()) plan.text_need = TextNeed::kAll;
  }
  for (CommandPlan& plan : plans_) {
    plan.per_key = plan.per_key_name.empty() ? &plan : &of(*commands.find(plan.per_key_name));
  }
}

}  // namespace sardine::gateway
