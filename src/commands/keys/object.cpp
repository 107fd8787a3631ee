#include "commands/common/help.h"
#include "commands/families.h"
#include "engine/call.h"

namespace sardine {
namespace {

// Replies null if the key is absent, and otherwise leaves the reply to `describe`.
void inspect(Call& c, Bytes key, FunctionRef<void(const Database::Inspection&)> describe) {
  const Database::Inspection found = c.db.inspect(key);
  if (found.value) {
    describe(found);
  } else {
    c.reply.null();
  }
}

void encoding(Call& c) {
  inspect(c, c.args.next(), [&](const auto& key) { c.reply.bulk(key.value.encoding()); });
}

void idletime(Call& c) {
  const Bytes key = c.args.next();
  inspect(c, key, [&](const auto&) {
    if (c.keyspace.uses.mode() == UseTracker::Mode::kFrequency) {
      throw CommandError(
          "ERR An LFU maxmemory policy is selected, idle time not tracked. Please note that when switching between "
          "policies at runtime LRU and LFU data will take some time to adjust.");
    }
    const auto seconds = c.db.idle_seconds(key);
    if (!seconds) {
      throw CommandError(
          "ERR The idle time of this key is not known. With track-idle-time yes, or an LRU maxmemory policy, it is "
          "known "
          "for every key from its next use on.");
    }
    c.reply.integer(*seconds);
  });
}

// No value is shared between keys.
void refcount(Call& c) {
  inspect(c, c.args.next(), [&](const auto&) { c.reply.integer(1); });
}

void freq(Call& c) {
  inspect(c, c.args.next(), [&](const auto& key) {
    if (!c.settings().maxmemory_policy.ends_with("-lfu")) {
      throw CommandError(
          "ERR An LFU maxmemory policy is not selected, access frequency not tracked. Please note that when switching "
          "between policies at runtime LRU and LFU data will take some time to adjust.");
    }
    c.reply.count(c.keyspace.uses.frequency.count_of(key.stamp));
  });
}

// clang-format off
constexpr Command kObjectSubcommands[] = {
    {.name = "object|encoding", .run = encoding, .arity = 3, .flags = kReadOnly,
     .keys = {key_at(2, kInspects)}, .doc = {"key", "Names the encoding that Redis would be likely to use."}},
    {.name = "object|idletime", .run = idletime, .arity = 3, .flags = kReadOnly,
     .keys = {key_at(2, kInspects)}, .doc = {"key", "Returns the seconds since the key was used."}},
    {.name = "object|refcount", .run = refcount, .arity = 3, .flags = kReadOnly,
     .keys = {key_at(2, kInspects)}, .doc = {"key", "Returns 1 if the key exists."}},
    {.name = "object|freq", .run = freq, .arity = 3, .flags = kReadOnly,
     .keys = {key_at(2, kInspects)},
     .doc = {"key", "Under an LFU policy, returns about the logarithm of the key's uses."}},
    {.name = "object|help", .run = help, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kObjectCommands[] = {
    {.name = "object", .arity = -2, .doc = {"", "Describes how a key is kept."}, .subcommands = kObjectSubcommands},
};
// clang-format on

}  // namespace

CommandFamily object_commands() { return {"generic", kObjectCommands}; }

}  // namespace sardine
