#pragma once

#include <map>

#include "client/exchange.h"

namespace sardine::client {

// Runs batches on one server or a Cluster. It follows redirections, and waits out a failover.
class Client {
 public:
  struct Options {
    std::string url;
    // For a URL without one.
    std::optional<std::string> password;
    net::TlsOptions tls;
  };

  // Connects, or throws std::runtime_error.
  explicit Client(const Options& options);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // Background work does not wait for a node to come back.
  enum class Patience : uint8_t { kFull, kNone, kOneTry };
  void run(Batch& batch, Patience patience = Patience::kFull);
  // For one request. Throws std::runtime_error with an error reply. The result lasts until the next call.
  resp::Reply call(const Route& route, std::initializer_list<Bytes> words);

  bool is_cluster() const { return is_cluster_; }
  // How many servers it knows of, each of which may take a connection.
  size_t node_count() const { return nodes_.size(); }
  // The number of the database that the address names.
  Bytes database() const { return login_.database.empty() ? Bytes("0") : Bytes(login_.database); }
  // The first node's INFO, as it was at the start.
  Bytes first_info() const { return first_info_; }
  std::string name() const { return seed_->endpoint().text(); }

  // One of each primary's slots, in order, to address requests that have no key.
  std::vector<Slot> one_slot_each() const;
  const Node* owner_of(Slot slot) const { return owners_[slot]; }

 private:
  struct Next {
    std::vector<Exchange::Attempt> attempts;
    std::vector<std::pair<Node*, const Script*>> script_loads;
    bool needs_rest = false;
    bool needs_map = false;
  };

  Node& node_at(net::Endpoint endpoint, const Node& told_by);
  Node& redirected_to(Bytes error, const Node& told_by);
  void review(Batch& batch, const Exchange::Leg& leg, Next& next);
  void review_error(Batch& batch, Node& node, Exchange::Attempt attempt, Next& next);
  void read_map();
  bool read_map_from(Node& node);

  Login login_;
  std::map<net::Endpoint, Node> nodes_;
  Node* seed_;
  std::vector<Node*> owners_;
  bool is_cluster_ = false;
  // The last wait came to nothing, so the next is short.
  bool is_discouraged_ = false;
  std::string first_info_;
  Batch single_;
};

}  // namespace sardine::client
