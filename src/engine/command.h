// How a command is described. One table of these feeds dispatch, arity checks, key positions and COMMAND.
#pragma once

#include <array>
#include <span>
#include <utility>

#include "base/bytes.h"

namespace sardine {

struct Call;

// Redis's command flags, and the ACL categories that neither they nor the family imply.
enum CommandFlag : uint32_t {
  kWrite = 1U << 0,
  kReadOnly = 1U << 1,
  kDenyOom = 1U << 2,
  kAdmin = 1U << 3,
  kNoScript = 1U << 4,
  kBlocking = 1U << 5,
  kLoading = 1U << 6,
  kStale = 1U << 7,
  kSkipMonitor = 1U << 8,
  kSkipSlowlog = 1U << 9,
  kFast = 1U << 10,
  kNoAuth = 1U << 11,
  kNoMulti = 1U << 12,
  kAllowBusy = 1U << 13,
  kPubSub = 1U << 14,
  kNoAsyncLoading = 1U << 15,
  kNoMandatoryKeys = 1U << 19,

  kAclDangerous = 1U << 20,
  kAclKeyspace = 1U << 21,
  kAclConnection = 1U << 22,
  kAclCollections = 1U << 23,  // list, set and sortedset, in place of the family's.
  kAclAdmin = 1U << 24,

  kReadsOnce = 1U << 26,    // It works through its arguments in order, so a spilled request stays on disk.
  kUsesReserve = 1U << 27,  // Not kDenyOom, but it may add a little. See MemoryLimit.
  kMayWrite = 1U << 28,     // Not kWrite, but it may change data or reach replicas, so it waits with the writes.
  kRunsLong = 1U << 29,     // It may call Engine::serve_others().
  kNotQueued = 1U << 30,    // Runs at once inside MULTI.
};

// What a command does to a key, as in Redis's key specifications.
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
  kNotKey = 1U << 15,      // A shard channel, which a cluster would place as it does a key.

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

// Positions in a request, from `first` up to but not including `end`.
struct KeyRange {
  size_t first = 0;
  size_t end = 0;
};

// Where some of a command's keys are. Positions count the command's name as 0.
struct KeySpec {
  static constexpr uint8_t kSomewhere = 255;

  uint8_t first = 0;  // 0 in an unused spec.
  int8_t last = 0;    // Negative counts from the end.
  uint8_t step = 1;
  bool counted = false;  // The word at `first` says how many keys follow it.
  uint16_t flags = 0;
  // For keys that follow a keyword, which is looked for from `first` on.
  const char* keyword = nullptr;
  // For those, and for keys that are kSomewhere.
  KeyRange (*find)(std::span<const Bytes> request) = nullptr;
  // For kKeyVariable: what one request does.
  uint16_t (*flags_in)(std::span<const Bytes> request) = nullptr;

  bool is_movable() const { return counted || first == kSomewhere || keyword != nullptr; }
};

constexpr KeySpec key_at(uint8_t position, uint16_t flags) {
  return {.first = position, .last = static_cast<int8_t>(position), .flags = flags};
}
constexpr KeySpec variable_key_at(uint8_t position, decltype(KeySpec::flags_in) flags_in) {
  KeySpec spec = key_at(position, kReadsAndUpdates | kKeyVariable);
  spec.flags_in = flags_in;
  return spec;
}
constexpr KeySpec keys_from(uint8_t first, uint16_t flags, int8_t last = -1, uint8_t step = 1) {
  return {.first = first, .last = last, .step = step, .flags = flags};
}
constexpr KeySpec keys_counted_at(uint8_t position, uint16_t flags) {
  return {.first = position, .counted = true, .flags = flags};
}
// One key, or with a `last` of -1 the first half of the words that remain.
constexpr KeySpec keys_after(const char* keyword, uint8_t first, uint16_t flags, decltype(KeySpec::find) find,
                             int8_t last = 0) {
  return {.first = first, .last = last, .flags = flags, .keyword = keyword, .find = find};
}
// Without `find`, the keys are not in the request at all.
constexpr KeySpec keys_somewhere(uint16_t flags, decltype(KeySpec::find) find = nullptr) {
  return {.first = KeySpec::kSomewhere, .flags = flags, .find = find};
}

struct CommandDoc {
  Bytes syntax;  // "key [NX | XX] value..."
  Bytes summary;
};

struct Command {
  Bytes name;                    // In lower case. A subcommand's is "parent|child".
  void (*run)(Call&) = nullptr;  // None for a parent that needs a subcommand.
  int arity = 0;                 // Words, the name included. Negative means at least.
  uint32_t flags = 0;
  std::array<KeySpec, 3> keys{};
  CommandDoc doc;
  std::span<const Command> subcommands{};

  Bytes top_name() const { return name.substr(0, name.find('|')); }
  bool has(uint32_t flag) const { return (flags & flag) != 0; }
  bool takes(size_t words) const {
    return arity < 0 ? std::cmp_greater_equal(words, -arity) : std::cmp_equal(words, arity);
  }
};

// The commands of one file.
struct CommandFamily {
  Bytes group;  // Redis's name for it: "string", "generic", "sorted-set".
  std::span<const Command> commands;
};

}  // namespace sardine
