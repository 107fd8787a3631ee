#pragma once

#include "bus/config_saver.h"
#include "bus/links.h"

namespace sardine::bus {

// Composes this node's messages and sends them. No epoch leaves in a message before there has been an attempt to sync
// it to disk, and no vote, request for one or new claim leaves unless that worked.
class Messenger {
 public:
  Messenger(Context& context, Links& links, ConfigSaver& saver) : context_(context), links_(links), saver_(saver) {}

  // Sends a PING, or a MEET if the node needs one. The node must have an outbound link.
  void ping(Node& node);
  void answer(const Link& link, const Message& ping);
  // These send a PONG that nobody has asked for, so that news of this node spreads at once.
  void announce_to_all();
  void announce_to_shard_replicas();
  void announce_to_voters();

  void report_failure(const Node& failed);
  // Tells a node that has made a stale claim who has the slots now.
  void correct(const Node& claimant, const Node& owner);
  // Tells every node which slots `owner` has.
  void report_claim(const Node& owner);

  void request_votes(bool is_forced);
  void vote_for(const Node& candidate);
  void request_pause(const Node& primary);

  void publish(Bytes channel, Bytes payload, bool is_sharded);

 private:
  Message header(MessageType type) const;
  Message update_about(const Node& owner) const;
  std::vector<Gossip> choose_gossip(const Node* recipient);
  void send_heartbeat(const Link& link, MessageType type, bool with_extensions);
  // Sends one copy of the message to each of the nodes that has an outbound link.
  void send(std::span<const Node* const> recipients, const Message& message);
  void send(const Node& recipient, const Message& message) { send(std::array{&recipient}, message); }
  void announce_to(const std::vector<Node*>& nodes);
  // Returns null if this node must keep silent.
  EncodedMessage encoded(const Message& message);

  Context& context_;
  Links& links_;
  ConfigSaver& saver_;
};

}  // namespace sardine::bus
