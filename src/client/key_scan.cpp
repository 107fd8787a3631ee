#include "client/key_scan.h"

#include <fmt/core.h>

#include "client/errors.h"

namespace sardine::client {

bool scan_keys(Client& client, std::span<const Bytes> options, FunctionRef<bool(std::span<const Bytes> keys)> visit) {
  std::map<Slot, std::string> cursors;
  for (const Slot slot : client.one_slot_each()) cursors[slot] = "0";
  Batch batch;
  std::vector<Bytes> keys;
  while (!cursors.empty()) {
    batch.clear();
    for (const auto& [slot, cursor] : cursors) batch.add({slot}, {"SCAN", cursor, "COUNT", "1000"}, options);
    client.run(batch);
    keys.clear();
    size_t next = 0;
    for (auto& [slot, cursor] : cursors) {
      const resp::Reply reply = batch[next++];
      if (reply.is_error() && is_forbidden(reply.text())) return false;
      const std::vector<resp::Reply> page = reply.elements();
      if (page.size() != 2) {
        throw std::runtime_error(fmt::format("{} cannot be scanned: {}", client.name(), reply.text()));
      }
      cursor = page[0].text();
      for (const resp::Reply key : page[1].elements()) keys.push_back(key.text());
    }
    if (!visit(keys)) break;
    std::erase_if(cursors, [](const auto& primary) { return primary.second == "0"; });
  }
  return true;
}

}  // namespace sardine::client
