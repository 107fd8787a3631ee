#pragma once

#include <map>

#include "gateway/backend.h"

namespace sardine::gateway {

// Relays one client's subscriptions. Each node that it has subscribed on has a connection of its own, and a fiber that
// passes on whatever arrives there. Those connections speak RESP2, since a client may change its protocol meanwhile.
class Subscriptions {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    // This is one whole message, confirmation or error, in RESP2.
    virtual void on_message(resp::Reply message) = 0;
    // Messages may have been missed, so the client must find out as it would from a server.
    virtual void on_subscriptions_lost() = 0;
  };

  Subscriptions(Fibers& fibers, Listener& listener) : fibers_(fibers), listener_(listener) {}
  Subscriptions(const Subscriptions&) = delete;
  Subscriptions& operator=(const Subscriptions&) = delete;
  ~Subscriptions() { clear(); }

  // Runs a command that subscribes or unsubscribes, and returns once the listener has had all its confirmations. Throws
  // std::runtime_error if the backend fails.
  void run(Backend& backend, const Command& command, Words words);
  void clear();
  bool empty() const;

  // Writes what a listener was given, in the writer's protocol.
  static void write(resp::Reply message, resp::Writer& out);

 private:
  struct Relay;

  void send(client::Client& client, client::Node& node, Words words);

  Fibers& fibers_;
  Listener& listener_;
  std::map<client::Node*, std::shared_ptr<Relay>> relays_;
  client::Node* channels_node_ = nullptr;
};

}  // namespace sardine::gateway
