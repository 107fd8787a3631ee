#include "gateway/key_rules.h"

#include "engine/command_keys.h"

namespace sardine::gateway {
namespace {

// Returns whether SORT's BY or GET could name a key that the backend cannot see, or one that clients must not.
bool may_name_hidden_keys(const Backend& backend, Words words) {
  for (size_t at = 2; at + 1 < words.size(); ++at) {
    if (!equals_ignoring_case(words[at], "by") && !equals_ignoring_case(words[at], "get")) continue;
    const size_t star = words[at + 1].find('*');
    const Bytes start = words[at + 1].substr(0, star);
    const Bytes own = backend.own_prefix();
    if (star != Bytes::npos && (backend.patterns().may_match_start(start) || start.starts_with(own))) return true;
  }
  return false;
}

}  // namespace

KeyCensus count_keys(const Backend& backend, const CommandPlan& plan, Words words) {
  const Command& command = *plan.command;
  KeyCensus census;
  for_each_key_or_channel(command, words, [&](Bytes key, uint16_t flags) {
    if ((flags & kNotKey) == 0) {
      if (const Bytes refusal = backend.refusal_of(key); !refusal.empty()) census.refusal = refusal;
      if (backend.packs(key)) {
        ++census.packed;
        return;
      }
      ++census.plain;
    }
    const Slot slot = backend.plain_slot(key);
    if (!census.plain_slot) census.plain_slot = slot;
    census.shares_slot = census.shares_slot && slot == census.plain_slot;
  });
  if (plan.has_key_patterns && may_name_hidden_keys(backend, words)) {
    census.refusal = "ERR SORT cannot use BY or GET with a pattern that may name packed keys";
  }
  if (census.packed > 0 && command.find_databases != nullptr && !command.find_databases(words).empty()) {
    census.refusal = "ERR A key that matches --pack cannot be moved or copied to another database";
  }
  return census;
}

}  // namespace sardine::gateway
