#include "gateway/subscriptions.h"

#include <fmt/core.h>

namespace sardine::gateway {
namespace {

// A command gets a confirmation for each channel, or an error. A PING with this text shows where those end.
constexpr Bytes kMarker = "sardine: end of confirmations";
constexpr int kLookPeriodMs = 1000;
constexpr auto kLongestSilence = std::chrono::seconds(10);

}  // namespace

struct Subscriptions::Relay {
  void run();
  void take(resp::Reply reply);

  Fibers& fibers;
  client::Node& node;
  client::Node::Socket socket;
  Listener* listener;  // It is null once the relay is no longer wanted.
  Fibers::Fiber* fiber = nullptr;
  Fibers::Fiber* awaiting_marker = nullptr;
  // The backend counts channels and patterns together, and shard channels apart.
  int64_t channel_count = 0;
  int64_t shard_channel_count = 0;
  bool was_redirected = false;
};

void Subscriptions::Relay::run() {
  Buffer inbox;
  resp::ReplyScanner scanner;
  try {
    while (listener != nullptr && !node.is_replaced) {
      std::array watched = {
          pollfd{socket->descriptor(), static_cast<short>(POLLIN | (socket->has_unsent() ? POLLOUT : 0))}};
      if (!net::wait_for(watched, kLookPeriodMs, net::Interruptible::kYes)) continue;
      socket->flush();
      socket->receive(inbox);
      size_t start = 0;
      while (const auto size = scanner.scan(inbox.view().substr(start))) {
        take(resp::Reply(inbox.view().substr(start, *size)));
        start += *size;
      }
      if (start > 0) inbox.splice(0, start, {});
    }
  } catch (const std::runtime_error&) {
    // The listener is told below.
  }
  fiber = nullptr;
  if (awaiting_marker != nullptr) fibers.interrupt(*awaiting_marker);
  if (listener != nullptr) listener->on_subscriptions_lost();
}

void Subscriptions::Relay::take(resp::Reply reply) {
  if (listener == nullptr) return;
  const std::vector<resp::Reply> parts = reply.elements();
  if (awaiting_marker != nullptr) {
    const bool is_subscribers_pong = parts.size() == 2 && parts[0].text() == "pong";
    if ((is_subscribers_pong ? parts[1] : reply).text() == kMarker) {
      fibers.interrupt(*awaiting_marker);
      awaiting_marker = nullptr;
      return;
    }
  }
  // A confirmation may come unasked, when a shard channel's slot is moved.
  if (parts.size() == 3 && parts[2].type() == ':') {
    const bool is_sharded = parts[0].text() == "ssubscribe" || parts[0].text() == "sunsubscribe";
    (is_sharded ? shard_channel_count : channel_count) = parts[2].integer();
  }
  if (reply.is_error("MOVED ")) {
    was_redirected = true;
  } else {
    listener->on_message(reply);
  }
}

// Ordinary channels all live on the primary of slot 0, where PUBLISH is sent too, so that it counts their subscribers.
// If that slot moves, a client stays where it has subscribed, and the Cluster relays the messages.
void Subscriptions::run(Backend& backend, const Command& command, Words words) {
  client::Client& client = backend.client();
  const bool is_sharded = command.keys[0].flags == kNotKey;
  if (!is_sharded) {
    if (!relays_.contains(channels_node_)) channels_node_ = client.owner_of(0);
    return send(client, *channels_node_, words);
  }
  if (words.size() > 1) return send(client, *client.owner_of(backend.plain_slot(words[1])), words);
  std::set<client::Node*> nodes;
  for (const auto& [node, relay] : relays_) nodes.insert(node);
  if (nodes.empty()) nodes.insert(client.owner_of(0));
  for (client::Node* node : nodes) send(client, *node, words);
}

void Subscriptions::send(client::Client& client, client::Node& node, Words words) {
  std::shared_ptr<Relay> relay = relays_[&node];
  if (!relay) {
    relays_.erase(&node);
    relay = std::make_shared<Relay>(Relay{fibers_, node, node.borrow(), &listener_});
    relay->fiber = fibers_.start([relay] { relay->run(); });
    relays_[&node] = relay;
  }
  if (relay->fiber != nullptr) {
    resp::Writer out;
    out.request(words);
    out.request(std::array<Bytes, 2>{"PING", kMarker});
    relay->socket->send(out.buffer().view());
    fibers_.interrupt(*relay->fiber);
    relay->awaiting_marker = fibers_.current();
    net::rest(kLongestSilence, net::Interruptible::kYes);
  }
  if (relay->fiber == nullptr || relay->awaiting_marker != nullptr) {
    relay->awaiting_marker = nullptr;
    listener_.on_subscriptions_lost();
    throw CommandError(fmt::format("{}no answer from {}", client::kUnavailableError, node.endpoint().text()));
  }
  if (!relay->was_redirected) return;
  relay->was_redirected = false;
  client.read_map();
  throw CommandError("TRYAGAIN The channel's slot has just been moved");
}

void Subscriptions::clear() {
  for (const auto& [node, relay] : relays_) {
    relay->listener = nullptr;
    if (relay->fiber != nullptr) fibers_.interrupt(*relay->fiber);
  }
  relays_.clear();
}

bool Subscriptions::empty() const {
  return std::ranges::all_of(
      relays_, [](const auto& entry) { return entry.second->channel_count + entry.second->shard_channel_count == 0; });
}

void Subscriptions::write(resp::Reply message, resp::Writer& out) {
  if (!out.resp3() || message.is_error()) return out.buffer().append(message.raw());
  const std::vector<resp::Reply> parts = message.elements();
  out.push(parts.size());
  for (const resp::Reply part : parts) {
    if (part.is_null()) {
      out.null();
    } else {
      out.buffer().append(part.raw());
    }
  }
}

}  // namespace sardine::gateway
