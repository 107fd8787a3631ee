#pragma once

#include <atomic>
#include <thread>

#include "client/node.h"
#include "transfer/changes.h"

namespace sardine::transfer {

// Listens to one primary on a thread of its own, and reports which of its keys change. It never waits for the copying,
// so the primary does not have to hold its messages back.
class Feed {
 public:
  // Understands one kind of message from the primary.
  class Protocol {
   public:
    virtual ~Protocol() = default;

    // Asks for the messages, and returns false or throws net::Error if the primary does not allow that.
    virtual bool start(net::Socket& socket, Buffer& inbox) = 0;
    // The remaining functions but the last are called on the feed's thread. This one reads what precedes the messages.
    virtual void read_preamble(net::Socket& /*socket*/, Buffer& /*inbox*/) {}
    // Handles the whole messages at the front of the input, and returns their size.
    virtual size_t take(Bytes input) = 0;
    // Returns a request that keeps the connection alive.
    virtual Bytes heartbeat() const = 0;
    // Returns whether every change that the primary had made when it gave this INFO has been reported.
    virtual bool has_reached(Bytes /*info*/) const { return true; }
  };

  // Returns null if the primary does not allow the protocol, and throws net::Error if it cannot be reached.
  // The login must outlive the feed.
  static std::unique_ptr<Feed> open(const net::Endpoint& primary, const client::Login& login,
                                    std::unique_ptr<Protocol> protocol);
  Feed(const net::Endpoint& primary, const client::Login& login, std::unique_ptr<Protocol> protocol);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed();

  const net::Endpoint& primary() const { return primary_; }
  const Protocol& protocol() const { return *protocol_; }
  // Returns whether the connection has been lost, so that changes may have been missed.
  bool is_broken() const { return is_broken_; }
  // Returns whether the preamble is over.
  bool has_begun() const { return has_begun_; }

 private:
  void listen();

  net::Endpoint primary_;
  client::Node::Socket socket_;
  std::unique_ptr<Protocol> protocol_;
  Buffer inbox_;
  std::atomic<bool> is_broken_ = false;
  std::atomic<bool> has_begun_ = false;
  std::thread thread_;
};

}  // namespace sardine::transfer
