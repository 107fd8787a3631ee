#pragma once

#include "client/client.h"
#include "gateway/task.h"

namespace sardine::gateway {

// Holds a connection to the backend on which one client watches plain keys, and on which its transaction must then run.
class WatchLink {
 public:
  // Connects to the primary of the slot. Throws net::Error if that fails.
  WatchLink(client::Client& client, Slot slot, bool resp3);

  Slot slot() const { return slot_; }
  // Throws std::runtime_error if the backend fails. The keys must be in the link's slot.
  void watch(std::span<const Bytes> keys);

  // These three end the watching, and are the link's last use. run() replies as EXEC does.
  void run(std::span<const Words> commands, resp::Writer& out);
  bool has_seen_change();
  void unwatch();

 private:
  // Sends requests, and returns the last one's reply. If that only says that an earlier one was refused, it returns the
  // refusal instead.
  std::string exchange(std::span<const Words> requests);

  client::Client& client_;
  client::Node& node_;
  Slot slot_;
  client::Protocol protocol_;
  client::Node::Socket socket_;
};

}  // namespace sardine::gateway
