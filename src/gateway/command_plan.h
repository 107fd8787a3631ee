// Says how the gateway treats each command. The table in command_plan.cpp is the only place where the gateway tells the
// engine's commands apart by name.
#pragma once

#include <vector>

#include "engine/command_table.h"

namespace sardine::gateway {

// Says which part of the gateway runs a command.
enum class Handling : uint8_t {
  kUnsupported,  // The command is refused.
  kLocal,        // The engine runs it on the client's own session, without the backend.
  kInfo,         // The gateway replies with its own INFO text.
  kOneKey,       // It becomes one operation, which is not a hash command.
  kOneHash,      // It becomes one operation, which is a hash command.
  kEachKey,      // It becomes an operation for each key, and their replies are merged.
  kSeveralKeys,  // A MultiKeyCommand runs it on all its keys together.
  kKeyspace,     // WideCommands runs it on the whole keyspace.
};

// Names the commands that are common enough to be run without the engine.
enum class Shortcut : uint8_t {
  kNone,
  kGet,
  kGetIfString,  // One key of an MGET, which replies with null if the key holds another type.
  kSet,
  kHget,
  kHmget,
  kHgetall,
  kHset,
  kHmset,
};

// Says which of a command's arguments the gateway requires to come in pairs before it runs any part of the command.
enum class Pairs : uint8_t {
  kNone,
  kKeysAndValues,    // All the arguments are pairs.
  kFieldsAndValues,  // The arguments after the key are pairs.
};

// Says how the replies of a request's operations become one reply.
enum class Merge : uint8_t { kNone, kArray, kSum, kOk };

// Says how the backend's RESP2 reply to a command on a large row is changed for the client. A large row is a hash that
// is too large to pack, so the backend stores it as it is and runs its commands.
enum class LargeRowReply : uint8_t {
  kUnchanged,
  kInteger,            // The reply is sent as an integer.
  kMap,                // In RESP3, the fields and values are sent as a map.
  kPairsIfWithValues,  // In RESP3, a request with WITHVALUES gets an array of two for each field and its value.
};

// Says whether a command gives the value of its first key to its second key.
enum class Transfer : uint8_t { kNone, kCopiesValue, kMovesValue };

// Says what a command with Handling::kKeyspace does.
enum class KeyspaceAction : uint8_t { kNone, kScan, kListKeys, kCountKeys, kRandomKey, kFlush };

// Holds all that the gateway needs to know about one command.
struct CommandPlan {
  Bytes name;
  Handling handling = Handling::kUnsupported;
  // With Handling::kEachKey, this is the shortcut of each operation that the command is split into.
  Shortcut shortcut = Shortcut::kNone;
  Pairs pairs = Pairs::kNone;
  Merge merge = Merge::kNone;
  LargeRowReply large_row_reply = LargeRowReply::kUnchanged;
  Transfer transfer = Transfer::kNone;
  KeyspaceAction keyspace_action = KeyspaceAction::kNone;
  // This is true if every argument after the key names a field to delete.
  bool deletes_fields = false;
  // With Handling::kEachKey, this names the command that is run on each key. If it is empty, the command itself is run.
  Bytes per_key_name;

  // CommandPlans fills in these two pointers, which are then never null.
  const Command* command = nullptr;
  const CommandPlan* per_key = nullptr;  // The plan that `per_key_name` names, or else this plan.
};

// Returns the families of commands that the gateway's engine has.
std::vector<CommandFamily> command_families();

// Works out a plan for each of an engine's commands once, so that serving a request compares no names.
class CommandPlans {
 public:
  // The table must outlive this object, and must have every command that a plan's `per_key_name` names.
  explicit CommandPlans(const CommandTable& commands);
  CommandPlans(const CommandPlans&) = delete;
  CommandPlans& operator=(const CommandPlans&) = delete;

  // Returns the plan for a command, which must be in the table. The reference is good for as long as this object is.
  const CommandPlan& of(const Command& command) const { return plans_[commands_.id_of(command)]; }

 private:
  const CommandTable& commands_;
  std::vector<CommandPlan> plans_;  // Indexed by CommandTable::id_of().
};

}  // namespace sardine::gateway
