#include "pack/tree/foreign_keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/key_scan.h"
#include "pack/tree/tree.h"

namespace sardine::pack {
namespace {

bool has_any_keys(client::Client& client) {
  const std::string database = fmt::format("db{}", client.database());
  return std::ranges::any_of(client.one_slot_each(), [&](Slot slot) {
    return !resp::info_field(client.call({slot}, {"INFO", "keyspace"}).text(), database).empty();
  });
}

}  // namespace

bool is_started(client::Client& client, Bytes name_space) {
  Tree tree(name_space);
  return !client.call({tree.slot(0)}, {"GET", tree.own_key(0, 'v', {})}).is_null();
}

bool is_new_among_other_keys(client::Client& client, Bytes name_space) {
  if (is_started(client, name_space)) return false;

  // Just after a flush, a running process writes the namespace's keys before it marks it as started again.
  const std::string own_prefix = fmt::format("{}:{{", name_space);
  bool has_others = false;
  const bool could_scan = client::scan_keys(client, {}, [&](std::span<const Bytes> keys) {
    has_others = std::ranges::any_of(keys, [&](Bytes key) { return !key.starts_with(own_prefix); });
    return !has_others;
  });
  if (could_scan) return has_others;
  // The keys may belong to a process that has started the namespace in the meantime.
  return has_any_keys(client) && !is_started(client, name_space);
}

void scan_packable_keys(client::Client& client, Bytes own_prefix, const KeyPatterns& patterns,
                        FunctionRef<bool(std::span<const Bytes> keys)> visit) {
  bool goes_on = true;
  const auto visit_page = [&](std::span<const Bytes> keys) {
    std::vector<Bytes> matching;
    for (const Bytes key : keys) {
      if (!key.starts_with(own_prefix) && patterns.matches(key)) matching.push_back(key);
    }
    std::ranges::sort(matching);
    matching.erase(std::ranges::unique(matching).begin(), matching.end());
    goes_on = matching.empty() || visit(matching);
    return goes_on;
  };
  for (const Bytes type : {"string", "hash"}) {
    if (goes_on && !client::scan_keys(client, std::array<Bytes, 2>{"TYPE", type}, visit_page)) {
      throw std::runtime_error(client.name() + " does not allow SCAN");
    }
  }
}

}  // namespace sardine::pack
