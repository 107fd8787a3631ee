#include "client/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "client/errors.h"
#include "net/waiter.h"

namespace sardine::client {
namespace {

using namespace std::chrono_literals;

// A Cluster takes 15 seconds by default to give up on a primary.
constexpr auto kFailoverPatience = 25s;
constexpr auto kServerPatience = 3s;
constexpr auto kShortPatience = 100ms;
constexpr auto kLongestRest = 100ms;
constexpr int kTriesWithoutRest = 4;
constexpr int kSentinelPort = 26379;

}  // namespace

Client::Client(const Options& options) {
  Node& seed = find_seed(Url::parse(options.url), options);
  name_ = seed.endpoint().text();
  owners_.assign(kSlots, &seed);
  const resp::Reply info = seed.call({"INFO"});
  if (info.is_error()) throw Refused(fmt::format("{} refused INFO: {}", name(), info.text()));
  first_info_ = info.text();
  if (first_info_.find("\nsentinel_masters:") != std::string::npos) {
    throw std::runtime_error(
        fmt::format("{0} is a Sentinel. Give the address as redis+sentinel://{0}/PRIMARY-NAME", name()));
  }
  is_cluster_ = resp::info_field(first_info_, "cluster_enabled") == "1";
  if (is_cluster_ && !read_map_from(seed)) throw std::runtime_error(name() + " gives no answer to CLUSTER SLOTS");
}

Node& Client::find_seed(Url url, const Options& options) {
  const bool has_sentinels = url.scheme.ends_with("+sentinel");
  if (has_sentinels) url.scheme.resize(url.scheme.rfind('+'));
  if (url.scheme != "redis" && url.scheme != "rediss") {
    throw std::runtime_error("the address must start with redis:// or rediss://");
  }
  if (url.endpoint.host.empty()) throw std::runtime_error("the address has no host");
  if (!url.parameters.empty()) throw std::runtime_error("a Redis address takes nothing after ?");
  if (!has_sentinels && !url.further_endpoints.empty()) {
    throw std::runtime_error("only a redis+sentinel:// address may have several hosts");
  }
  const std::string group = has_sentinels ? url.path.substr(0, url.path.find('/')) : "";
  if (has_sentinels && group.empty())
    throw std::runtime_error("a redis+sentinel:// address must end with /PRIMARY-NAME");
  if (has_sentinels) url.path.erase(0, group.size() + 1);

  login_ = {.user = url.user,
            .password = url.password ? url.password : options.password,
            .database = options.database ? std::to_string(*options.database) : url.path,
            .named_host = url.endpoint.host,
            .spares_eviction_order = options.spares_eviction_order,
            .report_health = options.report_health};
  // As redis-cli reads it, redis://secret@host has a password and no user.
  if (!login_.password && !login_.user.empty()) {
    login_.password = login_.user;
    login_.user.clear();
  }
  if (url.scheme == "rediss") login_.tls.emplace(net::TlsContext::Side::kClient, options.tls);

  std::vector<net::Endpoint> endpoints = std::move(url.further_endpoints);
  endpoints.insert(endpoints.begin(), url.endpoint);
  for (net::Endpoint& endpoint : endpoints) {
    if (endpoint.port == 0) endpoint.port = has_sentinels ? kSentinelPort : net::Endpoint().port;
  }
  const net::Endpoint seed =
      has_sentinels ? sentinels_.emplace(endpoints, group, login_, options.sentinel_password).find_primary()
                    : endpoints[0];
  return nodes_.try_emplace(seed, seed, login_).first->second;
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
  std::unique_ptr<Batch> batch = last_call_ ? std::move(last_call_) : std::make_unique<Batch>();
  batch->clear();
  batch->add(route, words);
  run(*batch);
  last_call_ = std::move(batch);
  const resp::Reply reply = (*last_call_)[0];
  if (reply.is_error()) throw std::runtime_error(std::string(reply.text()));
  return reply;
}

Node& Client::node_for(const Batch& batch, const Exchange::Attempt& attempt) const {
  return attempt.asked != nullptr ? *attempt.asked : *owners_[batch.requests_[attempt.index].route.slot];
}

void Client::run(Batch& batch, RetryPolicy retry_policy) {
  if (batch.size() == 0) return;
  const bool is_patient = retry_policy == RetryPolicy::kFull;
  const bool glances = retry_policy == RetryPolicy::kGlance;
  const auto start = std::chrono::steady_clock::now();
  std::vector<Exchange::Attempt> attempts(batch.size());
  for (size_t i = 0; i < attempts.size(); ++i) attempts[i].index = i;
  const auto is_hopeful = [&](const Exchange::Attempt& attempt) { return !node_for(batch, attempt).is_given_up; };
  auto rest = 1ms;
  for (int tries = 1; !attempts.empty(); ++tries) {
    Exchange exchange(batch, glances);
    for (const Exchange::Attempt& attempt : attempts) exchange.add(node_for(batch, attempt), attempt);
    Next next = {.is_patient = is_patient};
    for (const Exchange::Leg& leg : exchange.run()) review(batch, leg, next);
    attempts = std::move(next.attempts);
    std::ranges::sort(attempts, {}, &Exchange::Attempt::index);
    if (batch.is_abandoned_ != nullptr && *batch.is_abandoned_) return;
    if (glances && next.needs_rest) break;
    if (next.needs_map && !glances) read_map();
    if (retry_policy == RetryPolicy::kOneTry) break;
    if (attempts.empty() || (!next.needs_rest && tries < kTriesWithoutRest)) continue;
    const std::chrono::milliseconds failover_time = is_cluster_ || sentinels_ ? kFailoverPatience : kServerPatience;
    const bool waits = is_patient && std::ranges::any_of(attempts, is_hopeful);
    if (std::chrono::steady_clock::now() >= start + (waits ? failover_time : kShortPatience)) break;
    net::rest(rest);
    rest = std::min(2 * rest, kLongestRest);
  }
  // A request that was given up on keeps its last error. A redirection is replaced, since the gateway's own clients
  // must not follow it.
  for (const Exchange::Attempt& attempt : attempts) {
    // Keys that are being moved are no fault of their node.
    if (is_patient && !batch[attempt.index].is_error("TRYAGAIN")) node_for(batch, attempt).is_given_up = true;
    if (batch[attempt.index].is_error("MOVED") || batch[attempt.index].is_error("ASK")) {
      batch.fail(attempt.index, "TRYAGAIN The backend's nodes disagree on who has the key");
    }
  }
}

void Client::review(Batch& batch, const Exchange::Leg& leg, Next& next) {
  const size_t retries_before = next.attempts.size();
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
  if (!leg.failure.empty() || next.attempts.size() > retries_before) return;
  leg.node->note_answer();
  if (next.is_patient) leg.node->is_given_up = false;
}

void Client::review_error(Batch& batch, Node& node, Exchange::Attempt attempt, Next& next) {
  const resp::Reply error = batch[attempt.index];
  const Route& route = batch.requests_[attempt.index].route;
  if (route.needs_whole_slot && (error.is_error("ASK") || error.is_error("TRYAGAIN"))) return;
  if (route.returns_try_again && error.is_error("TRYAGAIN")) return;
  if (error.is_error("NOSCRIPT") && route.script != nullptr) {
    const std::pair load(&node, route.script);
    attempt.loads_script = std::ranges::count(next.script_loads, load) == 0;
    if (attempt.loads_script) next.script_loads.push_back(load);
    next.attempts.push_back(attempt);
  } else if (is_cluster_ && error.is_error("MOVED ")) {
    owners_[route.slot] = &redirected_to(error.text(), node);
    next.needs_map = true;
    next.attempts.push_back({attempt.index});
  } else if (is_cluster_ && error.is_error("ASK ")) {
    next.attempts.push_back({attempt.index, &redirected_to(error.text(), node)});
  } else if (is_transient(error.text()) && (!route.makes_own_errors || is_in_servers_words(error.text()))) {
    if (next.is_patient && !error.is_error("TRYAGAIN")) node.report_trouble(error.text());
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
  const auto port = static_cast<int>(parse_integer(place.substr(colon + 1)).value_or(0));
  Node& node = node_at({std::string(place.substr(0, colon)), port}, told_by);
  node.is_replaced = false;
  return node;
}

Node& Client::node_at(net::Endpoint endpoint, const Node& told_by) {
  if (endpoint.host.empty() || endpoint.host == "?") endpoint.host = told_by.endpoint().host;
  return nodes_.try_emplace(endpoint, endpoint, login_).first->second;
}

void Client::look_for_failover() {
  const auto is_stalled = [&](Slot slot) { return owners_[slot]->is_stalled(); };
  if (sentinels_ || std::ranges::any_of(one_slot_each(), is_stalled)) read_map();
}

void Client::set_owners(std::vector<Node*> owners) {
  for (Node* node : owners_) node->is_replaced = true;
  owners_ = std::move(owners);
  for (Node* node : owners_) node->is_replaced = false;
}

void Client::read_map() {
  if (sentinels_) {
    try {
      const net::Endpoint primary = sentinels_->find_primary();
      if (primary == owners_[0]->endpoint()) return;
      if (login_.report_health) login_.report_health("The Sentinels name a new primary, " + primary.text());
      set_owners(std::vector(kSlots, &node_at(primary, *owners_[0])));
    } catch (const net::Error&) {
      // The primary that is known may well serve without its Sentinels.
    }
    return;
  }
  if (!is_cluster_) return;
  std::vector<Node*> candidates;
  candidates.reserve(nodes_.size());
  for (auto& [endpoint, node] : nodes_) candidates.push_back(&node);
  std::ranges::stable_partition(candidates, &Node::is_connected);
  std::ranges::stable_partition(candidates, [](const Node* node) { return !node->is_stalled(); });
  for (Node* node : candidates) {
    if (read_map_from(*node)) return;
  }
}

// Returns whether the node gave a slot map. Each range in the reply lists its first and last slots, then its primary,
// and then the replicas.
bool Client::read_map_from(Node& node) {
  try {
    const std::vector<resp::Reply> ranges = node.call({"CLUSTER", "SLOTS"}).elements();
    std::vector<Node*> owners = owners_;
    for (const resp::Reply range : ranges) {
      const std::vector<resp::Reply> parts = range.elements();
      for (size_t i = 2; i < parts.size(); ++i) {
        const std::vector<resp::Reply> place = parts[i].elements();
        if (place.size() < 2) return false;
        Node& member = node_at({std::string(place[0].text()), static_cast<int>(place[1].integer())}, node);
        const auto last = std::min<size_t>(static_cast<size_t>(parts[1].integer()), kSlots - 1);
        for (auto slot = static_cast<size_t>(parts[0].integer()); i == 2 && slot <= last; ++slot) {
          owners[slot] = &member;
        }
      }
    }
    set_owners(std::move(owners));
    return !ranges.empty();
  } catch (const net::Error& error) {
    node.note_failure(error.what());
    return false;
  }
}

}  // namespace sardine::client
