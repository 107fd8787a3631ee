#pragma once

#include "client/node.h"

namespace sardine::client {

// Makes one try at some of a batch's requests. It sends them to all of their nodes at once, and waits for the replies.
class Exchange {
 public:
  // Describes one request that is to be sent.
  struct Attempt {
    size_t index = 0;           // The request's index in the batch.
    Node* asked = nullptr;      // The node to which an ASK has redirected the request, if any.
    bool loads_script = false;  // True if SCRIPT LOAD is to be sent before the request.
  };

  // Holds the requests for one node, and records how far the node got with them.
  struct Leg {
    Node* node;
    std::vector<Attempt> attempts;
    size_t answered = 0;       // The number of attempts, from the first, that have their replies.
    bool was_sent = false;     // True if sending began, so that the requests may have run.
    bool was_refused = false;  // True if the node rejected the login.
    std::string failure;       // The reason that the connection failed, if it did.

   private:
    friend class Exchange;

    Node::Socket socket;  // It is null once the leg has ended.
    std::chrono::steady_clock::time_point heard;
    bool is_overdue = false;
    // This buffer, which belongs to the batch, receives the node's replies.
    Buffer* inbox = nullptr;
    // This is the offset in `inbox` of the first reply that has not been taken yet.
    size_t scanned_bytes = 0;
    // A preamble is a SCRIPT LOAD, an ASKING or a part of a transaction, which is sent before a request. These two
    // members describe the preambles of the next request to be answered.
    size_t preambles_skipped = 0;
    bool has_failed_preamble = false;
    resp::ReplyScanner scanner;

   public:
    explicit Leg(Node& to) : node(&to) {}
  };

  // An exchange that `glances` gives up on a node that is stalled or keeps it waiting for a moment.
  Exchange(Batch& batch, bool glances) : batch_(batch), glances_(glances) {}

  void add(Node& node, const Attempt& attempt);
  // Sends the requests, and waits until every node has answered or failed. The replies are stored in the batch. Returns
  // one Leg for each node, good for as long as the Exchange exists.
  const std::vector<Leg>& run();

 private:
  // Connects if need be, and starts to send the leg's requests. A failure is recorded in the leg.
  void send(Leg& leg);
  // Sends more of what is unsent, reads what has arrived, and takes each complete reply.
  void receive(Leg& leg);
  // Gives the next `size` bytes of the inbox to their request as its reply. A preamble's reply is skipped if it is not
  // an error.
  void take_reply(Leg& leg, size_t size);
  // Notes that the leg's node has been silent, and gives up on it if that has lasted too long.
  void check_silence(Leg& leg, std::chrono::steady_clock::time_point now);
  size_t preambles_of(const Attempt& attempt) const;
  // Records the leg's failure, and closes its node's connections.
  static void give_up(Leg& leg, Bytes reason);
  static void end(Leg& leg);

  Batch& batch_;
  bool glances_;
  std::vector<Leg> legs_;
};

}  // namespace sardine::client
