#include "client/sentinels.h"

#include <fmt/core.h>

#include <algorithm>

namespace sardine::client {

Sentinels::Sentinels(std::span<const net::Endpoint> endpoints, std::string group, const Login& login,
                     const std::optional<std::string>& password)
    : group_(std::move(group)),
      servers_login_(login),
      login_{.password = password, .tls = login.tls, .named_host = login.named_host} {
  for (const net::Endpoint& endpoint : endpoints) nodes_.emplace_back(endpoint, login_);
}

net::Endpoint Sentinels::find_primary() {
  // Another fiber may reorder the list while this one waits.
  std::vector<std::list<Node>::iterator> candidates;
  for (auto node = nodes_.begin(); node != nodes_.end(); ++node) candidates.push_back(node);
  std::string failure;
  for (const auto sentinel : candidates) {
    try {
      net::Endpoint primary = ask(*sentinel);
      nodes_.splice(nodes_.begin(), nodes_, sentinel);
      if (!knows_others_) learn_others(*sentinel);
      return primary;
    } catch (const net::Error& error) {
      failure = error.what();
    }
  }
  throw net::Error(failure);
}

net::Endpoint Sentinels::ask(Node& sentinel) {
  const resp::Reply reply = sentinel.call({"SENTINEL", "GET-MASTER-ADDR-BY-NAME", group_});
  if (reply.is_error("NOAUTH") && !login_.password && servers_login_.password) {
    login_.user = servers_login_.user;
    login_.password = servers_login_.password;
    sentinel.disconnect();
    return ask(sentinel);
  }
  const std::vector<resp::Reply> place = reply.elements();
  if (place.size() == 2) return {std::string(place[0].text()), static_cast<int>(place[1].integer())};
  const std::string name = sentinel.endpoint().text();
  if (reply.is_null()) throw net::Error(fmt::format("the Sentinel {} monitors no primary named {}", name, group_));
  if (reply.is_error("ERR unknown command")) throw net::Error(name + " is not a Sentinel");
  throw net::Error(fmt::format("the Sentinel {} refused: {}", name, reply.text()));
}

void Sentinels::learn_others(Node& sentinel) {
  for (const resp::Reply other : sentinel.call({"SENTINEL", "SENTINELS", group_}).elements()) {
    const net::Endpoint endpoint = {std::string(other.field("ip").text()),
                                    static_cast<int>(other.field("port").integer())};
    if (std::ranges::count(nodes_, endpoint, &Node::endpoint) == 0) nodes_.emplace_back(endpoint, login_);
    knows_others_ = true;
  }
}

}  // namespace sardine::client
