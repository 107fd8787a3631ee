#pragma once

#include <map>

#include "gateway/backend.h"

namespace sardine::gateway {

// Relays one client's subscriptions. Each node that it has subscribed on has a connection of its own, and a fiber that
// passes on whatever arrives there.
class Subscriptions {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    // This is one whole message or confirmation, in the client's protocol.
    virtual void on_message(Bytes message) = 0;
    // Messages may have been missed, so the client must find out as it would from a server.
    virtual void on_subscriptions_lost() = 0;
  };

  Subscriptions(Fibers& fibers, Listener& listener) : fibers_(fibers), listener_(listener) {}
  Subscriptions(const Subscriptions&) = delete;
  Subscriptions& operator=(const Subscriptions&) = delete;
  ~Subscriptions() { clear(); }

  // Runs a command that subscribes or unsubscribes, and returns once the listener has had all its confirmations. Throws
  // std::runtime_error if the backend fails.
  void run(Backend& backend, const Command& command, Words words, bool resp3);
  void clear();
  // Returns whether the client speaks RESP2 and has any subscription, which limits what it may send.
  bool limits_client() const;

 private:
  struct Relay;

  void send(client::Client& client, client::Node& node, Words words, bool resp3);

  Fibers& fibers_;
  Listener& listener_;
  std::map<client::Node*, std::shared_ptr<Relay>> relays_;
  client::Node* channels_node_ = nullptr;
};

}  // namespace sardine::gateway
