#pragma once

#include "base/buffer.h"
#include "base/function_ref.h"
#include "bus/context.h"
#include "bus/message.h"

namespace sardine::bus {

// Holds one connection to or from another node.
struct Link {
  LinkId id = 0;
  bool is_inbound = false;
  bool is_closed = false;
  Node* node = nullptr;  // An inbound link has none until a known node has sent something on it.
  // These are known only for an inbound link.
  std::string peer_ip;
  std::string own_ip;
  int64_t created_ms = 0;
  int64_t heard_ms = 0;
  Buffer input;  // This is the start of a message whose end has not come.
};

struct TrafficStats {
  std::array<uint64_t, kMessageNames.size()> sent{};
  std::array<uint64_t, kMessageNames.size()> received{};
  uint64_t overflowed_links = 0;
};

// Keeps the links, and cuts their bytes into messages. A closed link stays where it is in memory until the next tick().
class Links {
 public:
  Links(Context& context, Network& network) : context_(context), network_(network) {}

  Link& connect(Node& node);
  void accept(LinkId id, std::string peer_ip, std::string own_ip);
  // Makes this the node's inbound link, and closes the one that it had.
  void attach(Link& link, Node& node);
  // It does nothing if the link is null.
  void close(Link* link);
  // Returns null if the link is closed.
  Link* find(LinkId id);

  void send(const Link& link, MessageType type, const EncodedMessage& message);
  // Calls `handle` for each message that these bytes complete. A malformed one closes the link.
  void receive(Link& link, Bytes bytes, FunctionRef<void(const Message&)> handle);

  // Closes the links that are over cluster-link-sendbuf-limit, or that nobody uses.
  void tick();

  size_t unsent_bytes(const Link& link) const { return network_.unsent_bytes(link.id); }
  size_t count() const { return links_.size(); }
  size_t memory_bytes() const;

  TrafficStats stats;
  // DEBUG DROP-CLUSTER-PACKET-FILTER has received messages of this type dropped.
  std::optional<MessageType> dropped_type;

 private:
  Link& add(LinkId id);

  Context& context_;
  Network& network_;
  std::map<LinkId, Link> links_;
};

}  // namespace sardine::bus
