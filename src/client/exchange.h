#pragma once

#include "client/node.h"

namespace sardine::client {

// One try at some of a batch's requests: sends them to their nodes all at once, and waits for the replies.
class Exchange {
 public:
  struct Attempt {
    size_t index = 0;
    Node* asked = nullptr;  // Where an ASK has sent it.
    bool loads_script = false;
  };

  // What one node was sent, and how far it got.
  struct Leg {
    Node* node;
    std::vector<Attempt> attempts;
    size_t answered = 0;
    bool was_sent = false;
    bool was_refused = false;
    std::string failure;

   private:
    friend class Exchange;

    net::Socket* socket = nullptr;
    Buffer* inbox = nullptr;
    size_t scanned_bytes = 0;
    size_t preambles_skipped = 0;
    bool has_failed_preamble = false;
    resp::ReplyScanner scanner;

   public:
    explicit Leg(Node& to) : node(&to) {}
  };

  explicit Exchange(Batch& batch) : batch_(batch) {}

  void add(Node& node, const Attempt& attempt);
  const std::vector<Leg>& run();

 private:
  void send(Leg& leg);
  void receive(Leg& leg);
  void take_reply(Leg& leg, size_t size);
  static void give_up(Leg& leg, Bytes reason);

  Batch& batch_;
  std::vector<Leg> legs_;
};

}  // namespace sardine::client
