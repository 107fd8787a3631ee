#include "client/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>
#include <utility>

#include "client/errors.h"
#include "client/url.h"

namespace sardine::client {
namespace {

using namespace std::chrono_literals;

// A Cluster takes 15 seconds by default to give up on a primary.
constexpr auto kClusterPatience = 25s;
constexpr auto kServerPatience = 3s;
constexpr auto kShortPatience = 100ms;
constexpr auto kLongestRest = 100ms;
constexpr int kTriesWithoutRest = 4;

// Returns how long a batch's failed requests are retried.
std::chrono::milliseconds retry_time(bool hurries, bool is_cluster) {
  if (hurries) return kShortPatience;
  return is_cluster ? kClusterPatience : kServerPatience;
}

}  // namespace

Client::Client(const Options& options) {
  Url url = Url::parse(options.url);
  if (url.scheme != "redis" && url.scheme != "rediss") {
    throw std::runtime_error("the address must start with redis:// or rediss://");
  }
  if (url.endpoint.host.empty()) throw std::runtime_error("the address has no host");
  if (!url.parameters.empty()) throw std::runtime_error("a Redis address takes nothing after ?");
  if (url.endpoint.port == 0) url.endpoint.port = net::Endpoint().port;
  login_ = {url.user, url.password ? url.password : options.password, url.path};
  if (options.database) login_.database = std::to_string(*options.database);
  login_.spares_eviction_order = options.spares_eviction_order;
  // As redis-cli reads it, redis://secret@host has a password and no user.
  if (!login_.password && !login_.user.empty()) {
    login_.password = login_.user;
    login_.user.clear();
  }
  if (url.scheme == "rediss") login_.tls.emplace(net::TlsContext::Side::kClient, options.tls);

  seed_ = &nodes_.try_emplace(url.endpoint, url.endpoint, login_).first->second;
  owners_.assign(kSlots, seed_);
  const resp::Reply info = seed_->call({"INFO"});
  if (info.is_error()) throw Refused(fmt::format("{} refused INFO: {}", name(), info.text()));
  first_info_ = info.text();
  is_cluster_ = resp::info_field(first_info_, "cluster_enabled") == "1";
  if (is_cluster_ && !read_map_from(*seed_)) throw std::runtime_error(name() + " gives no answer to CLUSTER SLOTS");
}

std::vector<Slot> Client::one_slot_each() const {
  if (!is_cluster_) return {0};
  std::vector<Slot> slots;
  std::set<const Node*> seen;
  for (Slot slot = 0; slot < kSlots; ++slot) {
    if ((slot == 0 || owners_[slot] != owners_[slot - 1]) && seen.insert(owners_[slot]).second) slots.push_back(slot);
  }
  return slots;
}

resp::Reply Client::call(const Route& route, std::initializer_list<Bytes> words) {
  single_.clear();
  single_.add(route, words);
  run(single_);
  if (single_[0].is_error()) throw std::runtime_error(std::string(single_[0].text()));
  return single_[0];
}

void Client::run(Batch& batch, RetryPolicy retry_policy) {
  const bool hurries = retry_policy == RetryPolicy::kNone || is_discouraged_;
  const auto end = std::chrono::steady_clock::now() + retry_time(hurries, is_cluster_);
  std::vector<Exchange::Attempt> attempts(batch.size());
  for (size_t i = 0; i < attempts.size(); ++i) attempts[i].index = i;
  auto rest = 1ms;
  for (int tries = 1; !attempts.empty(); ++tries) {
    Exchange exchange(batch);
    for (const Exchange::Attempt& attempt : attempts) {
      exchange.add(attempt.asked != nullptr ? *attempt.asked : *owners_[batch.requests_[attempt.index].route.slot],
                   attempt);
    }
    Next next;
    for (const Exchange::Leg& leg : exchange.run()) review(batch, leg, next);
    attempts = std::move(next.attempts);
    std::ranges::sort(attempts, {}, &Exchange::Attempt::index);
    if (next.needs_map) read_map();
    if (retry_policy == RetryPolicy::kOneTry) break;
    if (attempts.empty() || (!next.needs_rest && tries < kTriesWithoutRest)) continue;
    if (std::chrono::steady_clock::now() >= end) break;
    std::this_thread::sleep_for(rest);
    rest = std::min(2 * rest, kLongestRest);
  }
  // A request that was given up on keeps its last error. A redirection is replaced, since the gateway's own clients
  // must not follow it.
  for (const Exchange::Attempt& attempt : attempts) {
    if (batch[attempt.index].is_error("MOVED") || batch[attempt.index].is_error("ASK")) {
      batch.fail(attempt.index, "TRYAGAIN The backend's nodes disagree on who has the key");
    }
  }
  if (retry_policy == RetryPolicy::kFull) is_discouraged_ = !attempts.empty();
}

void Client::review(Batch& batch, const Exchange::Leg& leg, Next& next) {
  for (size_t i = 0; i < leg.attempts.size(); ++i) {
    const size_t index = leg.attempts[i].index;
    if (i < leg.answered) {
      if (batch[index].is_error()) review_error(batch, *leg.node, leg.attempts[i], next);
      continue;
    }
    next.needs_map = true;
    if (leg.was_sent && batch.requests_[index].route.writes) {
      batch.fail(index, std::string(kInDoubtError) + leg.failure);
      continue;
    }
    batch.fail(index, std::string(kUnavailableError) + leg.failure);
    if (!leg.was_refused) next.attempts.push_back({index});
    next.needs_rest = true;
  }
}

void Client::review_error(Batch& batch, Node& node, Exchange::Attempt attempt, Next& next) {
  const resp::Reply error = batch[attempt.index];
  const Route& route = batch.requests_[attempt.index].route;
  if (route.needs_whole_slot && (error.is_error("ASK") || error.is_error("TRYAGAIN"))) return;
  if (error.is_error("NOSCRIPT") && route.script != nullptr) {
    const std::pair load(&node, route.script);
    attempt.loads_script = std::ranges::count(next.script_loads, load) == 0;
    if (attempt.loads_script) next.script_loads.push_back(load);
    next.attempts.push_back(attempt);
  } else if (error.is_error("MOVED ")) {
    owners_[route.slot] = &redirected_to(error.text(), node);
    next.needs_map = true;
    next.attempts.push_back({attempt.index});
  } else if (error.is_error("ASK ")) {
    next.attempts.push_back({attempt.index, &redirected_to(error.text(), node)});
  } else if (is_transient(error.text())) {
    // After a failover, a managed server's host name leads to the new primary, so the client connects again.
    if (error.is_error("READONLY")) node.disconnect();
    next.needs_rest = next.needs_map = true;
    next.attempts.push_back({attempt.index});
  }
}

// Returns the node named by a redirection such as "MOVED 3999 127.0.0.1:6381".
Node& Client::redirected_to(Bytes error, const Node& told_by) {
  const Bytes place = error.substr(error.rfind(' ') + 1);
  const size_t colon = place.rfind(':');
  return node_at(
      {std::string(place.substr(0, colon)), static_cast<int>(parse_integer(place.substr(colon + 1)).value_or(0))},
      told_by);
}

Node& Client::node_at(net::Endpoint endpoint, const Node& told_by) {
  if (endpoint.host.empty() || endpoint.host == "?") endpoint.host = told_by.endpoint().host;
  return nodes_.try_emplace(endpoint, endpoint, login_).first->second;
}

void Client::read_map() {
  if (!is_cluster_) return;
  std::vector<Node*> candidates;
  candidates.reserve(nodes_.size());
  for (auto& [endpoint, node] : nodes_) candidates.push_back(&node);
  std::ranges::stable_partition(candidates, &Node::is_connected);
  for (Node* node : candidates) {
    if (read_map_from(*node)) return;
  }
}

// Returns whether the node gave a slot map. Each range in the reply lists its first and last slots, then its primary,
// and then the replicas.
bool Client::read_map_from(Node& node) {
  try {
    const std::vector<resp::Reply> ranges = node.call({"CLUSTER", "SLOTS"}).elements();
    for (const resp::Reply range : ranges) {
      const std::vector<resp::Reply> parts = range.elements();
      for (size_t i = 2; i < parts.size(); ++i) {
        const std::vector<resp::Reply> place = parts[i].elements();
        if (place.size() < 2) return false;
        Node& member = node_at({std::string(place[0].text()), static_cast<int>(place[1].integer())}, node);
        const auto last = std::min<size_t>(static_cast<size_t>(parts[1].integer()), kSlots - 1);
        for (auto slot = static_cast<size_t>(parts[0].integer()); i == 2 && slot <= last; ++slot) {
          owners_[slot] = &member;
        }
      }
    }
    return !ranges.empty();
  } catch (const net::Error&) {
    return false;
  }
}

}  // namespace sardine::client
