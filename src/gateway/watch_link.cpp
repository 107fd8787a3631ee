#include "gateway/watch_link.h"

#include "base/error.h"
#include "client/errors.h"

namespace sardine::gateway {
namespace {

constexpr int kLongestSilenceMs = 10'000;

bool is_redirection(resp::Reply reply) { return reply.is_error("MOVED ") || reply.is_error("ASK "); }

}  // namespace

WatchLink::WatchLink(client::Client& client, Slot slot, bool resp3)
    : client_(client),
      node_(*client.owner_of(slot)),
      slot_(slot),
      protocol_(resp3 ? client::Protocol::kResp3 : client::Protocol::kResp2),
      socket_(node_.borrow(protocol_)) {
  socket_->set_timeout(kLongestSilenceMs);
}

std::string WatchLink::exchange(std::span<const Words> requests) {
  resp::Writer out;
  for (const Words request : requests) out.request(request);
  socket_->send(out.buffer().view());
  Buffer inbox;
  resp::ReplyScanner scanner;
  std::string refusal;
  size_t start = 0;
  for (size_t answered = 0;;) {
    const auto size = scanner.scan(inbox.view().substr(start));
    if (!size) {
      socket_->receive_more(inbox);
      continue;
    }
    const resp::Reply reply(inbox.view().substr(start, *size));
    if (++answered == requests.size()) return reply.is_error() && !refusal.empty() ? refusal : std::string(reply.raw());
    if (reply.is_error() && refusal.empty()) refusal = reply.raw();
    start += *size;
  }
}

void WatchLink::watch(std::span<const Bytes> keys) {
  std::vector<Bytes> words = {"WATCH"};
  words.insert(words.end(), keys.begin(), keys.end());
  const std::string raw = exchange(std::array{Words(words)});
  const resp::Reply reply(raw);
  if (is_redirection(reply)) {
    client_.read_map();
    throw CommandError("TRYAGAIN The keys' slot is being moved");
  }
  if (reply.is_error()) throw CommandError(std::string(reply.text()));
}

// Whenever it is sure that the transaction has not run, the reply is that of a watched key that has changed, since
// clients then try again.
void WatchLink::run(std::span<const Words> commands, resp::Writer& out) {
  static constexpr std::array<Bytes, 2> kBrackets = {"MULTI", "EXEC"};
  try {
    Buffer stray_bytes;
    socket_->receive(stray_bytes);
  } catch (const net::Error&) {
    return out.null_array();
  }
  if (out.resp3() != (protocol_ == client::Protocol::kResp3)) return out.null_array();
  std::vector<Words> requests = {Words(kBrackets).first(1)};
  requests.insert(requests.end(), commands.begin(), commands.end());
  requests.push_back(Words(kBrackets).last(1));
  std::string raw;
  try {
    raw = exchange(requests);
  } catch (const std::runtime_error& error) {
    throw CommandError(std::string(client::kInDoubtError) + error.what());
  }
  node_.give_back(std::move(socket_), protocol_);
  if (!is_redirection(resp::Reply(raw))) return out.buffer().append(raw);
  client_.read_map();
  out.null_array();
}

bool WatchLink::has_seen_change() {
  resp::Writer reply;
  reply.use_resp3(protocol_ == client::Protocol::kResp3);
  run({}, reply);
  return resp::Reply(reply.buffer().view()).is_null();
}

void WatchLink::unwatch() {
  try {
    static constexpr std::array<Bytes, 1> kUnwatch = {"UNWATCH"};
    if (exchange(std::array{Words(kUnwatch)}) == "+OK\r\n") node_.give_back(std::move(socket_), protocol_);
  } catch (const std::runtime_error&) {
    // Closing the connection ends the watching too.
  }
}

}  // namespace sardine::gateway
