#pragma once

#include "bus/failover.h"
#include "bus/failure_detector.h"

namespace sardine::bus {

// Runs one node of Redis Cluster's bus, as a state machine. It decides who has which slots and which role this node
// has. The server reads that from topology(), and follows it.
class Bus {
 public:
  static constexpr int64_t kTickMs = 100;

  // All the references must outlive the bus.
  Bus(Topology topology, const Settings& settings, Clock& clock, Network& network, Server& server, uint64_t seed);
  Bus(const Bus&) = delete;
  Bus& operator=(const Bus&) = delete;

  // The network calls these.
  void on_accepted(LinkId link, std::string peer_ip, std::string own_ip) {
    links_.accept(link, std::move(peer_ip), std::move(own_ip));
  }
  void on_received(LinkId id, Bytes bytes);
  void on_closed(LinkId link) { links_.close(links_.find(link)); }

  // Connects, pings, and notices silence. Call it every kTickMs.
  void tick();
  // Advances a failover, and judges whether the Cluster is up. Call it after changing the topology, and when the
  // replication offset has moved.
  void react();
  // Takes up this node's own address and names from the settings.
  void apply_settings();

  // Starts a handshake with the node at this address.
  void meet(const NodeAddress& address) { begin_handshake(address, /*must_meet=*/true); }
  // Removes a node here and, through gossip, everywhere. It must be neither this node nor its primary.
  void forget(Node& node);
  // Makes this node a replica, without slots.
  void follow(Node& primary);
  // Makes this node a lone primary without slots. A hard reset also gives it a new id, and epochs of 0.
  void reset(bool is_hard);
  // Ends the move of a slot, as CLUSTER SETSLOT NODE does.
  void hand_over(Slot slot, Node& owner);

  Topology& topology() { return context_.topology; }
  bool is_cluster_up() const { return context_.is_cluster_up; }
  bool is_banned(Bytes id) const { return context_.bans.contains(id); }
  ConfigSaver& saver() { return saver_; }
  Links& links() { return links_; }
  Messenger& messenger() { return messenger_; }
  FailureDetector& detector() { return detector_; }
  Failover& failover() { return failover_; }

 private:
  // These are in bus.cpp.
  void begin_handshake(const NodeAddress& address, bool must_meet);
  void remove(Node& node);
  // Connects to the node or pings it, if either is due.
  void keep_in_touch(Node& node);
  bool is_stuck(const Link& outbound) const;
  void ping_stalest_of_a_few();

  // These are in bus_messages.cpp.
  void on_message(Link& link, const Message& message);
  // Checks that an outbound link's answer is from the right node, and ends its handshake. Returns that node, or null if
  // the link has been closed.
  Node* identify(Link& link, const Message& message);
  void on_heartbeat(Link& link, Node& sender, const Message& message);
  void move_node(Node& node, const NodeAddress& address);
  void take_gossip(const Node& sender, const Gossip& gossip);
  void take_extensions(Node& sender, const Extensions& extensions);

  // These are in bus_claims.cpp.
  //
  // Takes up the sender's role and its claim to slots.
  void take_role(Node& sender, const Message& message);
  // Makes the node a primary, and gives it those of the claimed slots that have no newer owner.
  void take_claim(Node& claimant, const Claim& claim);
  void correct_stale_claim(const Node& sender, const Claim& claim);
  // Redis's rule for two primaries in one epoch is that the one with the lower id moves on.
  void break_tie(const Node& rival);

  Context context_;
  ConfigSaver saver_;
  Links links_;
  Messenger messenger_;
  FailureDetector detector_;
  Failover failover_;
  // The owners of these slots have stopped claiming them, so any other claim is good.
  SlotSet disowned_;
  std::string announced_ip_;
  uint64_t ticks_ = 0;
  uint64_t judged_version_ = 0;
};

// Returns the port that the bus listens on, which may be too large to be one.
int64_t bus_port(const Settings& settings);

}  // namespace sardine::bus
