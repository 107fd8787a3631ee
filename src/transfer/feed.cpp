#include "transfer/feed.h"

#include <poll.h>
#include <sys/socket.h>

namespace sardine::transfer {
namespace {

// A primary may take long to start a snapshot, and by default pings its replicas every ten seconds.
constexpr int kSilenceMs = 60'000;
constexpr int kHeartbeatMs = 1000;

}  // namespace

Feed::Feed(const net::Endpoint& primary, const client::Login& login, std::unique_ptr<Protocol> protocol)
    : primary_(primary), socket_(client::Node(primary, login).borrow()), protocol_(std::move(protocol)) {
  socket_->set_timeout(kSilenceMs);
}

std::unique_ptr<Feed> Feed::open(const net::Endpoint& primary, const client::Login& login,
                                 std::unique_ptr<Protocol> protocol) {
  auto feed = std::make_unique<Feed>(primary, login, std::move(protocol));
  try {
    if (!feed->protocol_->start(*feed->socket_, feed->inbox_)) return nullptr;
  } catch (const net::Error&) {
    // Some proxies hang up on a command that they do not pass on.
    return nullptr;
  }
  feed->thread_ = std::thread(&Feed::listen, feed.get());
  return feed;
}

Feed::~Feed() {
  shutdown(socket_->descriptor(), SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
}

void Feed::listen() try {
  SystemClock clock;
  protocol_->read_preamble(*socket_, inbox_);
  has_begun_ = true;
  int64_t heard_ms = clock.steady_us() / 1000;
  for (int64_t heartbeat_ms = 0;;) {
    inbox_.splice(0, protocol_->take(inbox_.view()), {});
    if (inbox_.empty() && inbox_.capacity() > Buffer::kWindowBytes) inbox_.release();
    const int64_t now_ms = clock.steady_us() / 1000;
    if (now_ms >= heartbeat_ms) {
      socket_->send(protocol_->heartbeat());
      heartbeat_ms = now_ms + kHeartbeatMs;
    }
    if (socket_->receive(inbox_)) {
      heard_ms = now_ms;
      continue;
    }
    if (now_ms - heard_ms > kSilenceMs) throw net::Error("it is silent");
    pollfd readable = {socket_->descriptor(), POLLIN, 0};
    poll(&readable, 1, kHeartbeatMs);
  }
} catch (const std::runtime_error&) {
  is_broken_ = true;
}

}  // namespace sardine::transfer
