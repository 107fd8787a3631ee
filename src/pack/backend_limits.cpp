#include "pack/backend_limits.h"

#include <fmt/core.h>

#include "sardine/pack.h"

namespace sardine::pack {
namespace {

// The script starts with a DEL so that it can run on a backend that is out of memory, where reads should still be
// served.
constexpr Bytes kProbe = R"lua(
local key, most_entries = KEYS[1], tonumber(ARGV[1])
local function is_packed() return redis.call('OBJECT', 'ENCODING', key) == 'listpack' end
redis.set_repl(redis.REPL_NONE)
redis.call('DEL', key)
local entries = 0
while entries < most_entries and redis.call('HSET', key, entries, 0) and is_packed() do entries = entries + 1 end
local fits, too_long = 0, 1048577
while too_long - fits > 1 do
  local size = math.min(2 * fits + 64, math.floor((fits + too_long) / 2))
  redis.call('DEL', key)
  redis.call('HSET', key, 0, string.rep('x', size))
  if is_packed() then fits = size else too_long = size end
end
redis.call('DEL', key)
return {entries, fits}
)lua";

constexpr int kKeysTried = 8;

}  // namespace

BackendLimits BackendLimits::probe(client::Client& client, Bytes key_prefix) {
  BackendLimits limits;
  client::Batch batch;
  uint64_t tag = 0;
  for (const Slot slot : client.one_slot_each()) {
    // A slot that is being moved cannot take the script, so then another is tried.
    for (int tried = 0; tried < kKeysTried; ++tried) {
      // The probe's key must belong to the same primary as `slot`.
      std::string key;
      do {
        key = fmt::format("{}:{{{}}}probe", key_prefix, tag++);
      } while (client.owner_of(sardine::slot_of(key)) != client.owner_of(slot));
      batch.clear();
      batch.add({.slot = sardine::slot_of(key), .needs_whole_slot = true},
                {"EVAL", kProbe, "1", key, std::to_string(kMostEntriesTried)});
      client.run(batch);
      if (batch[0].is_error("ASK")) continue;
      const std::vector<resp::Reply> found = batch[0].elements();
      if (found.size() != 2) throw Error(fmt::format("{} cannot run scripts: {}", client.name(), batch[0].text()));
      limits.entries = std::min(limits.entries, static_cast<size_t>(found[0].integer()));
      limits.value_bytes = std::min(limits.value_bytes, static_cast<size_t>(found[1].integer()));
      break;
    }
  }
  return limits;
}

}  // namespace sardine::pack
