#include "client/node.h"

#include <fmt/core.h>

#include "client/errors.h"
#include "net/request.h"

namespace sardine::client {
namespace {

constexpr int kTimeoutMs = 3000;

}  // namespace

net::Socket& Node::ready_socket() {
  try {
    inbox_.clear();
    if (socket_ && socket_->receive(inbox_)) disconnect();
  } catch (const net::Error&) {
    disconnect();
  }
  if (!socket_) connect();
  return *socket_;
}

void Node::connect() {
  socket_.emplace(endpoint_,
                  net::Socket::Options{.timeout_ms = kTimeoutMs, .tls = login_.tls ? &*login_.tls : nullptr});
  const auto expect_ok = [&](std::vector<Bytes> words) {
    const resp::Reply reply = exchange(words);
    if (!reply.is_error()) return;
    // A connection that has missed a step would run requests as another user, or in another database.
    disconnect();
    // An error for an unknown command would quote the password.
    const Bytes reason = reply.is_error("ERR unknown") ? "it does not know the command" : reply.text();
    const std::string message = fmt::format("{} refused {}: {}", endpoint_.text(), words[0], reason);
    if (is_transient(reply.text())) throw net::Error(message);
    throw Refused(message);
  };
  if (!login_.user.empty()) {
    expect_ok({"AUTH", login_.user, login_.password.value_or("")});
  } else if (login_.password) {
    expect_ok({"AUTH", *login_.password});
  }
  if (!login_.database.empty() && login_.database != "0") expect_ok({"SELECT", login_.database});
  // A server that is older than Redis 7.2 refuses this, which is no reason to stop.
  if (login_.spares_eviction_order) exchange(std::array<Bytes, 3>{"CLIENT", "NO-TOUCH", "ON"});
}

resp::Reply Node::call(std::initializer_list<Bytes> words) {
  ready_socket();
  return exchange({words.begin(), words.end()});
}

resp::Reply Node::exchange(std::span<const Bytes> words) {
  inbox_.clear();
  try {
    reply_ = net::request(*socket_, words, inbox_);
    return resp::Reply(reply_);
  } catch (const std::runtime_error& error) {
    disconnect();
    throw net::Error(fmt::format("no answer from {}: {}", endpoint_.text(), error.what()));
  }
}

}  // namespace sardine::client
