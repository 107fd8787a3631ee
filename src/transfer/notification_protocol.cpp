#include "transfer/notification_protocol.h"

#include "net/request.h"

namespace sardine::transfer {
namespace {

// A channel is one of these, a database's number, "__:", and then the key or the event. The message is the other.
constexpr Bytes kKeyspace = "__keyspace@";
constexpr Bytes kKeyevent = "__keyevent@";

class NotificationProtocol final : public Feed::Protocol {
 public:
  explicit NotificationProtocol(Changes& changes) : changes_(changes) {}

  bool start(net::Socket& socket, Buffer& inbox) override {
    const std::array<Bytes, 3> words = {"PSUBSCRIBE", "__keyspace@*__:*", "__keyevent@*__:*"};
    return !resp::Reply(net::request(socket, words, inbox)).is_error();
  }

  size_t take(Bytes input) override {
    for (size_t taken = 0;;) {
      const std::optional<size_t> size = scanner_.scan(input.substr(taken));
      if (!size) return taken;
      const std::vector<resp::Reply> parts = resp::Reply(input.substr(taken, *size)).elements();
      if (parts.size() == 4 && parts[0].text() == "pmessage") report(parts[2].text(), parts[3].text());
      taken += *size;
    }
  }

  Bytes heartbeat() const override { return "*1\r\n$4\r\nPING\r\n"; }

 private:
  void report(Bytes channel, Bytes message) {
    constexpr Bytes kSeparator = "__:";
    const size_t end = channel.find(kSeparator, kKeyspace.size());
    if (end == Bytes::npos) return;
    const auto database = parse_integer(channel.substr(kKeyspace.size(), end - kKeyspace.size()));
    const bool has_key_in_message = channel.starts_with(kKeyevent);
    const Bytes rest = channel.substr(end + kSeparator.size());
    if (!database || (has_key_in_message ? rest : message) == "keymiss") return;
    changes_.add(static_cast<int>(*database), has_key_in_message ? message : rest);
  }

  Changes& changes_;
  resp::ReplyScanner scanner_;
};

}  // namespace

std::unique_ptr<Feed::Protocol> notification_protocol(Changes& changes) {
  return std::make_unique<NotificationProtocol>(changes);
}

}  // namespace sardine::transfer
