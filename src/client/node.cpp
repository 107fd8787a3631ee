#include "client/node.h"

#include <fmt/core.h>

#include "client/errors.h"
#include "net/request.h"

namespace sardine::client {
namespace {

constexpr size_t kMaxIdleConnections = 64;
constexpr auto kTimeShunned = std::chrono::seconds(1);

}  // namespace

Node::Socket Node::borrow(Protocol protocol, int timeout_ms) {
  std::vector<Socket>& idle = idle_[static_cast<size_t>(protocol)];
  while (!idle.empty()) {
    Socket socket = std::move(idle.back());
    idle.pop_back();
    try {
      stray_bytes_.clear();
      if (!socket->receive(stray_bytes_)) return socket;
    } catch (const net::Error&) {
      continue;
    }
  }
  Socket socket = open(timeout_ms);
  log_in(*socket, protocol);
  socket->set_timeout(kConnectTimeoutMs);
  return socket;
}

void Node::give_back(Socket socket, Protocol protocol) {
  std::vector<Socket>& idle = idle_[static_cast<size_t>(protocol)];
  if (idle.size() < kMaxIdleConnections) idle.push_back(std::move(socket));
}

// A managed Cluster announces its nodes by IP address, and gives them all the certificate of its own host name.
Node::Socket Node::open(int timeout_ms) {
  net::Socket::Options options = {.timeout_ms = timeout_ms, .tls = login_.tls ? &*login_.tls : nullptr};
  if (!login_.tls || has_own_certificate_ || !net::is_ip_address(endpoint_.host) ||
      net::is_ip_address(login_.named_host)) {
    return std::make_unique<net::Socket>(endpoint_, options);
  }
  try {
    options.tls_host = login_.named_host;
    return std::make_unique<net::Socket>(endpoint_, options);
  } catch (const net::Error& error) {
    if (Bytes(error.what()).find("mismatch") == Bytes::npos) throw;
  }
  options.tls_host.clear();
  Socket socket = std::make_unique<net::Socket>(endpoint_, options);
  has_own_certificate_ = true;
  return socket;
}

// A connection that has missed a step would run requests as another user, or in another database, so any error throws.
void Node::log_in(net::Socket& socket, Protocol protocol) {
  const auto expect_ok = [&](std::vector<Bytes> words) {
    const resp::Reply reply = exchange(socket, words);
    if (!reply.is_error()) return;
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
  if (login_.spares_eviction_order) exchange(socket, std::array<Bytes, 3>{"CLIENT", "NO-TOUCH", "ON"});
  if (protocol == Protocol::kResp3) expect_ok({"HELLO", "3"});
}

resp::Reply Node::call(std::initializer_list<Bytes> words) {
  Socket socket = borrow();
  const resp::Reply reply = exchange(*socket, {words.begin(), words.end()});
  give_back(std::move(socket));
  return reply;
}

resp::Reply Node::exchange(net::Socket& socket, std::span<const Bytes> words) {
  try {
    Buffer inbox;
    reply_ = net::request(socket, words, inbox);
    return resp::Reply(reply_);
  } catch (const std::runtime_error& error) {
    throw net::Error(fmt::format("no answer from {}: {}", endpoint_.text(), error.what()));
  }
}

void Node::note_failure(Bytes reason) {
  shunned_until_ = std::chrono::steady_clock::now() + kTimeShunned;
  report_trouble(reason);
}

void Node::report_trouble(Bytes reason) {
  if (!is_reported_ && login_.report_health) {
    login_.report_health(fmt::format("Requests for the backend's node {} are held: {}", endpoint_.text(), reason));
  }
  is_reported_ = true;
}

void Node::note_answer() {
  if (is_reported_ && login_.report_health) {
    login_.report_health(fmt::format("The backend's node {} answers again", endpoint_.text()));
  }
  is_reported_ = false;
  shunned_until_ = {};
}

}  // namespace sardine::client
