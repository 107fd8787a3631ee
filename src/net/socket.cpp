#include "net/socket.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <system_error>
#include <tuple>

#include "net/keepalive.h"
#include "net/waiter.h"

namespace sardine::net {
namespace {

constexpr size_t kReadBytes = size_t{64} * 1024;

[[noreturn]] void fail(int error) { throw Error(std::generic_category().message(error)); }

// As in Redis, a source address that cannot be used leaves the choice to the kernel.
void try_binding(int descriptor, int family, const std::string& host) {
  const addrinfo hints = {.ai_family = family, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0) return;
  std::ignore = bind(descriptor, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
}

}  // namespace

std::string Endpoint::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Socket::Socket(const Endpoint& peer, const Options& options) : timeout_ms_(options.timeout_ms) {
  try {
    connect(peer, options.source_host);
    if (options.tls == nullptr) return;
    tls_.emplace(*options.tls, options.tls_host.empty() ? peer.host : options.tls_host, options.checks_host_name);
    Scratch nothing;
    tls_->decrypt({}, nothing, unsent_);
    for (flush(); !tls_->is_ready(); flush()) {
      wait(has_unsent() ? POLLOUT : POLLIN);
      receive(nothing);
    }
  } catch (const Error& error) {
    close(descriptor_);
    throw Error(fmt::format("cannot connect to {}: {}", peer.text(), error.what()));
  }
}

Socket::~Socket() { close(descriptor_); }

void Socket::connect(const Endpoint& peer, const std::string& source_host) {
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(peer.host.c_str(), std::to_string(peer.port).c_str(), &hints, &found); code != 0) {
    throw Error(gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  int error = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    close(descriptor_);
    descriptor_ = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (!source_host.empty()) try_binding(descriptor_, address->ai_family, source_host);
    error = descriptor_ >= 0 && ::connect(descriptor_, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (pollfd ready = {descriptor_, POLLOUT}; error == EINPROGRESS) {
      error = ETIMEDOUT;
      socklen_t size = sizeof error;
      if (wait_for({&ready, 1}, timeout_ms_)) {
        getsockopt(descriptor_, SOL_SOCKET, SO_ERROR, &error, &size);
      }
    }
    if (error == 0) break;
  }
  if (error != 0) fail(error);
  const int on = 1;
  setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  keep_alive(descriptor_, kUsualKeepaliveSeconds);
}

void Socket::wait(short events) const {
  pollfd ready = {descriptor_, events};
  if (!wait_for({&ready, 1}, timeout_ms_)) fail(ETIMEDOUT);
}

size_t Socket::send_some(Bytes bytes) const {
  const ssize_t count = TEMP_FAILURE_RETRY(::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
  if (count < 0 && errno != EAGAIN) fail(errno);
  return count < 0 ? 0 : static_cast<size_t>(count);
}

void Socket::send(Bytes bytes) {
  if (tls_) {
    tls_->encrypt(bytes, unsent_);
    flush();
  } else {
    unsent_.append(has_unsent() ? bytes : bytes.substr(send_some(bytes)));
  }
}

void Socket::flush() {
  if (!has_unsent()) return;
  sent_ += send_some(unsent_.view().substr(sent_));
  if (sent_ < unsent_.size()) return;
  if (unsent_.capacity() > Buffer::kWindowBytes) unsent_.release();
  unsent_.clear();
  sent_ = 0;
}

bool Socket::receive(Buffer& into) {
  Buffer& raw = tls_ ? encrypted_ : into;
  const ssize_t count = TEMP_FAILURE_RETRY(recv(descriptor_, raw.room(kReadBytes), kReadBytes, 0));
  if (count < 0 && errno == EAGAIN) return false;
  if (count < 0) fail(errno);
  const size_t before = into.size();
  if (tls_) {
    tls_->decrypt({encrypted_.data(), static_cast<size_t>(count)}, into, unsent_);
  } else {
    into.extend(static_cast<size_t>(count));
  }
  if (count == 0) throw Error("the connection was closed");
  return into.size() > before;
}

void Socket::receive_more(Buffer& into) {
  do {
    flush();
    wait(has_unsent() ? POLLIN | POLLOUT : POLLIN);
  } while (!receive(into));
}

void Socket::finish_sending(Buffer& into) {
  for (flush(); has_unsent(); flush()) {
    wait(POLLIN | POLLOUT);
    receive(into);
  }
}

}  // namespace sardine::net
