#pragma once

#include <map>

#include "client/exchange.h"

namespace sardine::client {

// Runs batches of requests on one server or a Cluster, blocking until they are done. It follows redirections, and waits
// out a failover.
class Client {
 public:
  struct Options {
    std::string url;
    // This password is used if the URL has none.
    std::optional<std::string> password;
    net::TlsOptions tls;
    // If this is set, it takes the place of the URL's database.
    std::optional<int> database;
    // If this is true, the keys that are read do not count as used, on a server that allows that.
    bool spares_eviction_order = false;
  };

  // Connects to the server that the URL names. Throws std::runtime_error if the URL is bad or the connection fails.
  explicit Client(const Options& options);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // Says how long run() goes on retrying. kFull waits for a node to come back: up to 25 seconds on a Cluster, and 3 on
  // a single server. kNone, which is for background work, gives up after about 100 ms. kOneTry never retries.
  enum class RetryPolicy : uint8_t { kFull, kNone, kOneTry };
  // Sends the batch's requests and gives each one its reply. A request that fails gets an error reply.
  void run(Batch& batch, RetryPolicy retry_policy = RetryPolicy::kFull);
  // Runs one request and returns its reply, which is good until the next call(). Throws std::runtime_error if the reply
  // is an error.
  resp::Reply call(const Route& route, std::initializer_list<Bytes> words);

  bool is_cluster() const { return is_cluster_; }
  // Returns the number of known servers. The client may hold one connection to each.
  size_t node_count() const { return nodes_.size(); }
  // Returns the number of the database that the URL names, as text.
  Bytes database() const { return login_.database.empty() ? Bytes("0") : Bytes(login_.database); }
  // Returns the reply to INFO that the server named by the URL gave when the client was constructed.
  Bytes first_info() const { return first_info_; }
  // Returns the host and port that the URL names, for use in messages.
  std::string name() const { return seed_->endpoint().text(); }

  // Returns one slot from each primary, with the slots in rising order. These serve to route requests that have no key.
  std::vector<Slot> one_slot_each() const;
  // Returns the primary that was last known to serve the slot. The pointer is good for as long as the client exists.
  const Node* owner_of(Slot slot) const { return owners_[slot]; }
  // Returns that primary for every slot, in order.
  const std::vector<Node*>& owners() const { return owners_; }
  // Asks a Cluster again which primary has each slot. The first node that answers is believed.
  void read_map();
  const Login& login() const { return login_; }

 private:
  // Collects what must be done before the next try at a batch.
  struct Next {
    std::vector<Exchange::Attempt> attempts;  // The requests to send again.
    // These are the scripts that `attempts` will load on each node, so that none is loaded there twice.
    std::vector<std::pair<Node*, const Script*>> script_loads;
    bool needs_rest = false;  // True if the next try should come after a pause.
    bool needs_map = false;   // True if the slot map should be read again.
  };

  // Returns the node at an endpoint, adding it if it is new. An empty or unknown host stands for the host of `told_by`.
  Node& node_at(net::Endpoint endpoint, const Node& told_by);
  // Returns the node that a MOVED or ASK error names. `told_by` is the node that sent the error.
  Node& redirected_to(Bytes error, const Node& told_by);
  // Goes through the results from one node, and adds to `next` the requests that should be sent again.
  void review(Batch& batch, const Exchange::Leg& leg, Next& next);
  // Adds a request that got an error reply to `next`, if a redirection, a script load or a pause may cure the error.
  void review_error(Batch& batch, Node& node, Exchange::Attempt attempt, Next& next);
  // Updates `owners_` from this node's CLUSTER SLOTS, and returns whether the node gave a slot map.
  bool read_map_from(Node& node);

  Login login_;
  std::map<net::Endpoint, Node> nodes_;
  Node* seed_;                 // The node that the URL names.
  std::vector<Node*> owners_;  // The primary of each slot.
  bool is_cluster_ = false;
  // This is true if the last run with RetryPolicy::kFull gave up. The next run then retries only briefly.
  bool is_discouraged_ = false;
  std::string first_info_;
  Batch single_;  // The batch that call() uses.
};

}  // namespace sardine::client
