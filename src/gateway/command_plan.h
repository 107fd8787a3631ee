// Says how the gateway treats each command. The table in command_plan.cpp is the only place where the gateway tells the
// engine's commands apart by name.
#pragma once

#include <vector>

#include "engine/command_table.h"

namespace sardine::gateway {

// Says which part of the gateway runs a command.
enum class Handling : uint8_t {
  kRefused,  // The command is for administrators, or needs state that a shared connection to the backend cannot have.

  // These can run on packed keys. On plain keys, the backend runs them.
  kOneKey,       // It becomes one operation, which is not a hash command.
  kOneHash,      // It becomes one operation, which is a hash command.
  kEachKey,      // It becomes an operation for each key, and their replies are merged.
  kSeveralKeys,  // A MultiKeyCommand runs it on all its keys together.
  kScript,       // It runs a script.

  // The gateway works these out itself.
  kLocal,  // The front desk runs it on the client's own session.
  kReset,
  kSelect,
  kInfo,
  kKeyspace,
  kScriptLibrary,
  kMulti,
  kExec,
  kDiscard,
  kWatch,
  kUnwatch,

  // Only the backend can run these, so they need --pack.
  kPlain,
  kEveryPrimary,
  kSubscription,
  kWait,
};

// Says which bytes of a string a command needs. The ranges are given as the named command takes them.
enum class TextNeed : uint8_t {
  kAll,
  kAllIfGet,  // It needs none, unless it has the option GET or a condition on the value.
  kNone,
  kSize,
  kGetrange,
  kSetrange,
  kAppend,
  kGetbit,
  kBitcount,
  kBitpos,
  kBitfield,
};

// Names the commands that are common enough to be run without the engine.
enum class Shortcut : uint8_t {
  kNone,
  kGet,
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
enum class Merge : uint8_t {
  kNone,
  kStrings,  // They make an array, with a null for each key that holds another type.
  kArray,    // They make an array, errors included.
  kSum,
  kOk,
};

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
enum class KeyspaceAction : uint8_t { kNone, kScan, kListKeys, kCountKeys, kRandomKey, kFlush, kFlushAll };

// Holds all that the gateway needs to know about one command.
struct CommandPlan {
  bool runs_on_packed_keys() const { return handling >= Handling::kOneKey && handling <= Handling::kScript; }
  bool is_served(bool passes_through) const {
    return handling != Handling::kRefused && (passes_through || handling < Handling::kPlain);
  }
  // Returns whether the request does the same whatever the bytes of a string that its key holds.
  bool ignores_text(Words words) const;

  Bytes name;
  Handling handling = Handling::kRefused;
  Shortcut shortcut = Shortcut::kNone;
  Pairs pairs = Pairs::kNone;
  Merge merge = Merge::kNone;
  LargeRowReply large_row_reply = LargeRowReply::kUnchanged;
  Transfer transfer = Transfer::kNone;
  KeyspaceAction keyspace_action = KeyspaceAction::kNone;
  TextNeed text_need = TextNeed::kAll;
  // This is true if the command erases its keys, whatever they hold.
  bool erases = false;
  // This is true if the command reads keys whose names it makes from BY and GET patterns.
  bool has_key_patterns = false;
  // This is true if the command only sends a message, which reaches nobody from the scratch engine.
  bool publishes = false;
  // For a command that takes a script's SHA-1, this names the one that takes its source.
  Bytes source_form;
  // This is true if every argument after the key names a field to delete.
  bool deletes_fields = false;
  // With Handling::kEachKey, this names the command that is run on each key. If it is empty, the command itself is run.
  Bytes per_key_name;

  // CommandPlans fills in these two pointers, which are then never null.
  const Command* command = nullptr;
  const CommandPlan* per_key = nullptr;  // The plan that `per_key_name` names, or else this plan.
};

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
