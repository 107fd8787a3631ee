#pragma once

#include <list>

#include "client/node.h"

namespace sardine::client {

// Asks Redis's Sentinels which server is the primary of one group.
class Sentinels {
 public:
  // `login` is that of the group's servers. The Sentinels are given `password` if there is one. Otherwise they are
  // given the servers' credentials, but only if they ask for any.
  Sentinels(std::span<const net::Endpoint> endpoints, std::string group, const Login& login,
            const std::optional<std::string>& password);
  Sentinels(const Sentinels&) = delete;
  Sentinels& operator=(const Sentinels&) = delete;

  // Returns the primary, as the first Sentinel that answers names it. Throws net::Error if none does.
  net::Endpoint find_primary();

 private:
  // Throws net::Error if the Sentinel fails or does not know the group.
  net::Endpoint ask(Node& sentinel);
  // Adds the other Sentinels that this one knows, so that they can be asked when it is down.
  void learn_others(Node& sentinel);

  std::string group_;
  const Login& servers_login_;
  Login login_;
  std::list<Node> nodes_;  // The one that answered last is first.
  bool knows_others_ = false;
};

}  // namespace sardine::client
