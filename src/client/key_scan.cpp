#include "client/key_scan.h"

#include <fmt/core.h>

#include "client/errors.h"

namespace sardine::client {

KeyScan::KeyScan(Client& client, std::vector<std::string> options) : client_(client), options_(std::move(options)) {
  for (const Slot slot : client.one_slot_each()) cursors_[slot] = "0";
}

std::string KeyScan::next(size_t count, std::vector<Bytes>& keys) {
  const std::string count_each = std::to_string(1 + count / cursors_.size());
  const std::vector<Bytes> options(options_.begin(), options_.end());
  batch_.clear();
  for (const auto& [slot, cursor] : cursors_) batch_.add({slot}, {"SCAN", cursor, "COUNT", count_each}, options);
  client_.run(batch_);
  keys.clear();
  size_t index = 0;
  for (auto& [slot, cursor] : cursors_) {
    const resp::Reply reply = batch_[index++];
    const std::vector<resp::Reply> page = reply.elements();
    if (page.size() != 2) return std::string(reply.is_error() ? reply.text() : "its answer to SCAN is not Redis's");
    cursor = page[0].text();
    for (const resp::Reply key : page[1].elements()) keys.push_back(key.text());
  }
  std::erase_if(cursors_, [](const auto& primary) { return primary.second == "0"; });
  return {};
}

bool scan_keys(Client& client, std::span<const Bytes> options, FunctionRef<bool(std::span<const Bytes> keys)> visit) {
  constexpr size_t kKeysFromEach = 1000;
  const size_t count = kKeysFromEach * client.one_slot_each().size();
  std::vector<Bytes> keys;
  for (KeyScan scan(client, {options.begin(), options.end()}); !scan.is_done();) {
    const std::string error = scan.next(count, keys);
    if (is_forbidden(error)) return false;
    if (!error.empty()) throw std::runtime_error(fmt::format("{} cannot be scanned: {}", client.name(), error));
    if (!visit(keys)) break;
  }
  return true;
}

}  // namespace sardine::client
