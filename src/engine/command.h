// Defines how a command is described. One table of these descriptions feeds dispatch, arity checks, key positions and
// COMMAND.
#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "base/words.h"

namespace sardine {

struct Call;

// There are three groups here: Redis's command flags, ACL categories (kAcl...), and Sardine's own flags. A category has
// a flag only if it does not follow from Redis's flags or from the command's family.
enum CommandFlag : uint64_t {
  kWrite = 1ULL << 0,
  kReadOnly = 1ULL << 1,
  kDenyOom = 1ULL << 2,
  kAdmin = 1ULL << 3,
  kNoScript = 1ULL << 4,
  kBlocking = 1ULL << 5,
  kLoading = 1ULL << 6,
  kStale = 1ULL << 7,
  kSkipMonitor = 1ULL << 8,
  kSkipSlowlog = 1ULL << 9,
  kFast = 1ULL << 10,
  kNoAuth = 1ULL << 11,
  kNoMulti = 1ULL << 12,
  kAllowBusy = 1ULL << 13,
  kPubSub = 1ULL << 14,
  kNoAsyncLoading = 1ULL << 15,
  kAsking = 1ULL << 16,
  kNoMandatoryKeys = 1ULL << 19,

  kAclDangerous = 1ULL << 20,
  kAclKeyspace = 1ULL << 21,
  kAclConnection = 1ULL << 22,
  kAclCollections = 1ULL << 23,  // It is in the list, set and sortedset categories, and not in its family's.
  kAclAdmin = 1ULL << 24,

  kReadsOnce = 1ULL << 26,    // It works through its arguments in order, so a request on disk can stay there.
  kUsesReserve = 1ULL << 27,  // It is not kDenyOom, but may add a little data. See MemoryLimit.
  kMayWrite = 1ULL << 28,     // It is not kWrite, but may change data or reach replicas, so it waits as writes do.
  kRunsLong = 1ULL << 29,     // It may call Engine::serve_others().
  kNotQueued = 1ULL << 30,    // It runs at once inside MULTI.

  kRunsTransaction = 1ULL << 31,  // It runs the queued commands, so it is admitted by their flags as well as its own.
  kAlwaysTouches = 1ULL << 32,    // It counts as a use of its keys even for a client with NO-TOUCH.
  kUsuallyFast = 1ULL << 33,      // Redis does not call it fast, but small calls of it may be timed together.
  kAllowSubscribed = 1ULL << 34,  // A RESP2 client may send it while it has subscriptions.
  kKeepsCachingChoice = 1ULL << 35,  // CLIENT CACHING applies to the command after it, and not to this one.
  kNamesChannels = 1ULL << 36,       // Every argument is a channel that the user must be allowed.
  kNamesPatterns = 1ULL << 37,       // Those channels are patterns.
  kPublishes = 1ULL << 38,           // The first argument is a channel that the user must be allowed.
  kUsesDatabase = 1ULL << 39,        // It uses the selected database, although no other flag says so.
  kUsesAllDatabases = 1ULL << 40,    // A user who is limited to some databases may not run it.
  kNamesOnlyDatabases = 1ULL << 41,  // It uses the databases that it names, and not the selected one.
  kSetsAsking = 1ULL << 42,          // It leaves Session::is_asking set for the next command.
  kMovesKeys = 1ULL << 43,           // It runs in a slot that is being moved, whether or not its keys are here.
};

using CommandFlags = uint64_t;

// These say what a command does to a key, as in Redis's key specifications.
enum KeyFlag : uint16_t {
  kKeyRO = 1U << 0,
  kKeyRW = 1U << 1,
  kKeyOW = 1U << 2,
  kKeyRM = 1U << 3,
  kKeyAccess = 1U << 4,
  kKeyUpdate = 1U << 5,
  kKeyInsert = 1U << 6,
  kKeyDelete = 1U << 7,
  kKeyVariable = 1U << 8,  // The other flags are the most that the command may do, depending on its options.
  kNotKey = 1U << 15,      // A shard channel, which a Cluster places as it does a key.

  kInspects = kKeyRO,
  kReads = kKeyRO | kKeyAccess,
  kInserts = kKeyRW | kKeyInsert,
  kUpdates = kKeyRW | kKeyUpdate,
  kReadsAndUpdates = kKeyRW | kKeyAccess | kKeyUpdate,
  kDeletesFrom = kKeyRW | kKeyDelete,
  kTakesFrom = kKeyRW | kKeyAccess | kKeyDelete,
  kOverwrites = kKeyOW | kKeyUpdate,
  kRemoves = kKeyRM | kKeyDelete,
};

// Gives the positions in a request from `first` up to but not including `end`.
struct KeyRange {
  size_t first = 0;
  size_t end = 0;
};

// Says where some of a command's keys are in a request. The command's name is at position 0.
struct KeySpec {
  // This is the value of `first` for keys that have no fixed position.
  static constexpr uint8_t kSomewhere = 255;

  uint8_t first = 0;  // It is 0 in an unused spec.
  int8_t last = 0;    // A negative position counts from the end.
  uint8_t step = 1;
  bool counted = false;  // The word at `first` says how many keys follow it.
  uint16_t flags = 0;
  // If this is set, the keys follow this keyword, which is looked for from `first` on.
  const char* keyword = nullptr;
  // Returns the positions of keys that follow a keyword or are kSomewhere.
  KeyRange (*find)(std::span<const Bytes> request) = nullptr;
  // Returns the flags that apply to one request, for a spec that has kKeyVariable.
  uint16_t (*flags_in)(std::span<const Bytes> request) = nullptr;

  // Returns whether the keys cannot be found from `first`, `last` and `step` alone.
  bool is_movable() const { return counted || first == kSomewhere || keyword != nullptr; }
};

constexpr KeySpec key_at(uint8_t position, uint16_t flags) {
  return {.first = position, .last = static_cast<int8_t>(position), .flags = flags};
}
// Describes one key whose flags depend on the request's options.
constexpr KeySpec variable_key_at(uint8_t position, decltype(KeySpec::flags_in) flags_in) {
  KeySpec spec = key_at(position, kReadsAndUpdates | kKeyVariable);
  spec.flags_in = flags_in;
  return spec;
}
constexpr KeySpec keys_from(uint8_t first, uint16_t flags, int8_t last = -1, uint8_t step = 1) {
  return {.first = first, .last = last, .step = step, .flags = flags};
}
// Describes keys that follow a count, which is the word at `position`.
constexpr KeySpec keys_counted_at(uint8_t position, uint16_t flags) {
  return {.first = position, .counted = true, .flags = flags};
}
// Describes the one key that follows a keyword. With a `last` of -1, the keys are the first half of the words that
// follow it.
constexpr KeySpec keys_after(const char* keyword, uint8_t first, uint16_t flags, decltype(KeySpec::find) find,
                             int8_t last = 0) {
  return {.first = first, .last = last, .flags = flags, .keyword = keyword, .find = find};
}
// Describes keys that only `find` can locate. Without `find`, the keys are not in the request at all.
constexpr KeySpec keys_somewhere(uint16_t flags, decltype(KeySpec::find) find = nullptr) {
  return {.first = KeySpec::kSomewhere, .flags = flags, .find = find};
}

// Returns all the words after the command's name.
inline std::vector<Bytes> all_arguments(Words request) { return {request.begin() + 1, request.end()}; }

// Holds a command's help text.
struct CommandDoc {
  Bytes syntax;  // "key [NX | XX] value..."
  Bytes summary;
};

// Describes one command or subcommand.
struct Command {
  Bytes name;                    // The name in lower case. A subcommand's is "parent|child".
  void (*run)(Call&) = nullptr;  // The handler. It is null for a parent that needs a subcommand.
  int arity = 0;                 // The number of words, with the name. -N means at least N.
  CommandFlags flags = 0;
  std::array<KeySpec, 3> keys{};
  uint8_t member_at = 0;  // If this is set, the word there is usually a field or a member of the first key's value.
  CommandDoc doc;
  std::span<const Command> subcommands{};
  // Returns the words that are database numbers, so that ACL rules can be checked. It is null if the command takes
  // none.
  std::vector<Bytes> (*find_databases)(Words request) = nullptr;
  // Overwrites the secrets in a copy of the request, which MONITOR and SLOWLOG then show. It is null if the command
  // takes none.
  void (*redact)(std::span<Bytes> request) = nullptr;

  // Returns the parent's name for a subcommand, and otherwise the command's own.
  Bytes top_name() const { return name.substr(0, name.find('|')); }
  // Returns whether the command has any of these flags.
  bool has(CommandFlags flag) const { return (flags & flag) != 0; }
  // Returns whether the handler changes nothing but the keys that it opens. See Refusal.
  bool acts_only_on_keys() const { return has(kReadOnly | kWrite) && keys[0].first != 0 && !has(kRunsLong); }
  // Returns whether a request of this many words has the right arity.
  bool takes(size_t words) const {
    return arity < 0 ? std::cmp_greater_equal(words, -arity) : std::cmp_equal(words, arity);
  }
};

// Lists the commands that one source file defines.
struct CommandFamily {
  Bytes group;  // Redis's name for the group, such as "string", "generic" or "sorted-set".
  std::span<const Command> commands;
};

}  // namespace sardine
