#include "bus/links.h"

#include <fmt/core.h>

#include <utility>

#include "base/log.h"

namespace sardine::bus {
namespace {

// A node pings at least twice in each timeout, and its timeout may be longer than this node's.
constexpr int64_t kLeastStrangerSilenceMs = 60'000;

std::string peer_of(const Link& link) { return link.node != nullptr ? "node " + link.node->label() : link.peer_ip; }

}  // namespace

Link& Links::add(LinkId id) {
  Link& link = links_[id];
  link.id = id;
  link.created_ms = context_.now_ms();
  return link;
}

Link& Links::connect(Node& node) {
  Link& link = add(network_.connect(node.address));
  link.node = &node;
  node.outbound = &link;
  return link;
}

void Links::accept(LinkId id, std::string peer_ip, std::string own_ip) {
  Link& link = add(id);
  link.is_inbound = true;
  link.peer_ip = std::move(peer_ip);
  link.own_ip = std::move(own_ip);
}

void Links::attach(Link& link, Node& node) {
  close(node.inbound);
  node.inbound = &link;
  link.node = &node;
}

void Links::close(Link* link) {
  if (link == nullptr || link->is_closed) return;
  link->is_closed = true;
  network_.close(link->id);
  if (link->node == nullptr) return;
  (link->is_inbound ? link->node->inbound : link->node->outbound) = nullptr;
  link->node = nullptr;
}

Link* Links::find(LinkId id) {
  const auto found = links_.find(id);
  return found == links_.end() || found->second.is_closed ? nullptr : &found->second;
}

void Links::send(const Link& link, MessageType type, const EncodedMessage& message) {
  if (link.is_closed) return;
  network_.send(link.id, message);
  ++stats.sent[static_cast<size_t>(type)];
}

void Links::receive(Link& link, Bytes bytes, FunctionRef<void(const Message&)> handle) {
  const Settings& settings = context_.settings;
  link.heard_ms = context_.now_ms();
  // A long message may take more than the timeout to arrive.
  if (link.node != nullptr && !link.input.empty()) link.node->heard_ms = link.heard_ms;
  link.input.append(bytes);
  Bytes rest = link.input.view();
  try {
    while (!link.is_closed) {
      const std::optional<size_t> size = message_size(rest, static_cast<size_t>(settings.proto_max_bulk_len));
      if (!size || *size > rest.size()) break;
      const std::optional<Message> message = decode(rest.substr(0, *size), settings.tls_cluster);
      rest.remove_prefix(*size);
      if (!message) continue;
      ++stats.received[static_cast<size_t>(message->type)];
      if (message->type != dropped_type) handle(*message);
    }
  } catch (const MalformedMessage& error) {
    log::warning(fmt::format("Closing the bus link with {} over a bad message: {}", peer_of(link), error.what()));
    close(&link);
  }
  if (rest.empty() || link.is_closed) {
    link.input.release();
  } else if (rest.size() < link.input.size()) {
    link.input.splice(0, link.input.size() - rest.size(), {});
  }
}

void Links::tick() {
  const int64_t limit = context_.settings.cluster_link_sendbuf_limit;
  const int64_t silent_since_ms = context_.now_ms() - std::max(kLeastStrangerSilenceMs, 2 * context_.timeout_ms());
  for (auto& [id, link] : links_) {
    if (link.is_closed) continue;
    if (limit > 0 && std::cmp_greater(unsent_bytes(link), limit)) {
      log::warning(
          fmt::format("Closing the bus link with {}, which is over cluster-link-sendbuf-limit", peer_of(link)));
      ++stats.overflowed_links;
      close(&link);
    } else if (link.node == nullptr && std::max(link.created_ms, link.heard_ms) < silent_since_ms) {
      close(&link);
    }
  }
  std::erase_if(links_, [](const auto& entry) { return entry.second.is_closed; });
}

size_t Links::memory_bytes() const {
  size_t bytes = 0;
  for (const auto& [id, link] : links_) {
    if (!link.is_closed) bytes += sizeof link + link.input.capacity() + unsent_bytes(link);
  }
  return bytes;
}

}  // namespace sardine::bus
