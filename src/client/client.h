#pragma once

#include <map>

#include "client/exchange.h"
#include "client/sentinels.h"
#include "client/url.h"

namespace sardine::client {

// Runs batches of requests on one server or a Cluster, blocking until they are done. It follows redirections, and waits
// out a failover. Several fibers may use it at once (see net/waiter.h).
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
    // This is for a redis+sentinel:// URL whose Sentinels have a password of their own.
    std::optional<std::string> sentinel_password;
    std::function<void(Bytes)> report_health;  // See Login.
  };

  // Connects to the server that the URL names. Throws std::runtime_error if the URL is bad or the connection fails.
  explicit Client(const Options& options);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // Says how long run() goes on retrying. kFull waits for a node to come back: up to 25 seconds on a Cluster or with
  // Sentinels, and 3 on a single server. kNone, which is for background work, gives up after about 100 ms. kOneTry
  // never retries. kGlance is as kNone, and does not wait for a node that is stalled either, so it is for work that
  // other nodes' requests wait for.
  enum class RetryPolicy : uint8_t { kFull, kNone, kOneTry, kGlance };
  // Sends the batch's requests and gives each one its reply. A request that fails gets an error reply.
  void run(Batch& batch, RetryPolicy retry_policy = RetryPolicy::kFull);
  // Runs one request and returns its reply, which is good until the next call() begins. Throws std::runtime_error if
  // the reply is an error.
  resp::Reply call(const Route& route, std::initializer_list<Bytes> words);

  bool is_cluster() const { return is_cluster_; }
  // Returns the number of known servers.
  size_t node_count() const { return nodes_.size(); }
  // Returns the number of the database that the URL names, as text.
  Bytes database() const { return login_.database.empty() ? Bytes("0") : Bytes(login_.database); }
  // Returns the reply to INFO that the server named by the URL gave when the client was constructed.
  Bytes first_info() const { return first_info_; }
  // Returns the host and port that the URL names, for use in messages.
  std::string name() const { return name_; }

  // Returns one slot from each primary, with the slots in rising order. These serve to route requests that have no key.
  std::vector<Slot> one_slot_each() const;
  // Returns the primary that was last known to serve the slot. The pointer is good for as long as the client exists.
  Node* owner_of(Slot slot) const { return owners_[slot]; }
  // Returns that primary for every slot, in order.
  const std::vector<Node*>& owners() const { return owners_; }
  // Asks a Cluster or the Sentinels again which primary has each slot. The first node that answers is believed.
  void read_map();
  // Calls read_map() if a failover may be under way that no error would reveal.
  void look_for_failover();
  const Login& login() const { return login_; }

 private:
  // Collects what must be done before the next try at a batch.
  struct Next {
    bool is_patient;                          // True if the batch runs with RetryPolicy::kFull.
    std::vector<Exchange::Attempt> attempts;  // The requests to send again.
    // These are the scripts that `attempts` will load on each node, so that none is loaded there twice.
    std::vector<std::pair<Node*, const Script*>> script_loads;
    bool needs_rest = false;  // True if the next try should come after a pause.
    bool needs_map = false;   // True if the slot map should be read again.
  };

  // Finds the first server to talk to, which is the one that the URL names, or else the one that its Sentinels name.
  Node& find_seed(Url url, const Options& options);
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
  // Replaces `owners_`, and marks the nodes that have lost all their slots.
  void set_owners(std::vector<Node*> owners);
  // Returns the node to which an attempt is sent.
  Node& node_for(const Batch& batch, const Exchange::Attempt& attempt) const;

  Login login_;
  std::map<net::Endpoint, Node> nodes_;
  std::optional<Sentinels> sentinels_;
  std::string name_;
  std::vector<Node*> owners_;  // The primary of each slot.
  bool is_cluster_ = false;
  std::string first_info_;
  std::unique_ptr<Batch> last_call_;  // This holds the reply that call() returned last.
};

}  // namespace sardine::client
