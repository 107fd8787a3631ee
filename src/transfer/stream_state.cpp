#include "transfer/stream_state.h"

#include "base/clock.h"
#include "transfer/errors.h"

namespace sardine::transfer {
namespace {

constexpr size_t kPendingInPage = 1000;
constexpr int64_t kMaxClockErrorMs = 1000;

StreamId id_in(resp::Reply reply, Bytes name) { return StreamId::from_reply(reply.field(name).text()); }

class StateReader {
 public:
  StateReader(client::Client& client, Bytes key, rdb::ValueSink& sink) : client_(client), key_(key), sink_(sink) {}

  void read() {
    client::Batch batch;
    const resp::Reply stream = ask(batch, {"XINFO", "STREAM", key_, "FULL", "COUNT", "1"});
    if (stream.is_null()) return;
    // Redis 6 does not count the entries that were added.
    const int64_t added = std::max(stream.field("entries-added").integer(), stream.field("length").integer());
    sink_.stream_history(
        {id_in(stream, "last-generated-id"), id_in(stream, "max-deleted-entry-id"), static_cast<uint64_t>(added)});
    for (const resp::Reply group : stream.field("groups").elements()) read_group(group);
  }

 private:
  // Returns a null if the stream or the group has gone meanwhile.
  resp::Reply ask(client::Batch& batch, std::initializer_list<Bytes> words) {
    batch.clear();
    batch.add({slot_of(key_)}, words);
    client_.run(batch);
    const resp::Reply reply = batch[0];
    if (reply.is_error("ERR no such key") || reply.is_error("NOGROUP") || reply.is_error("WRONGTYPE")) return {};
    return checked(client_.name(), reply);
  }

  void read_group(resp::Reply group) {
    const Bytes name = group.field("name").text();
    sink_.stream_group(name, id_in(group, "last-delivered-id"), parse_integer(group.field("entries-read").text()));
    owned_.clear();
    released_.clear();
    for (const resp::Reply consumer : group.field("consumers").elements()) {
      owned_.try_emplace(std::string(consumer.field("name").text()));
    }
    last_id_.reset();
    if (const std::vector<resp::Reply> first = group.field("pending").elements(); !first.empty()) {
      last_delivery_ms_ = first[0].elements().at(2).integer();
      client::Batch batch;
      const std::string count = std::to_string(kPendingInPage);
      for (bool has_more = true; has_more;) {
        const StreamIdText from(last_id_.value_or(StreamId()));
        const std::vector<resp::Reply> page = ask(batch, {"XPENDING", key_, name, from.view(), "+", count}).elements();
        take_pending(page);
        has_more = page.size() == kPendingInPage;
      }
    }
    const int64_t now_ms = SystemClock().unix_us() / 1000;
    for (const auto& [consumer, ids] : owned_) {
      sink_.stream_consumer(consumer, now_ms, now_ms);
      for (const StreamId id : ids) sink_.stream_owned(id);
    }
    for (const StreamId id : released_) sink_.stream_released(id);
  }

  // Each entry is listed as its id, its consumer, its idle time and its count of deliveries. A page starts with an
  // entry whose time of delivery is known, which shows exactly what the server's clock said, unless it has changed
  // since.
  void take_pending(std::span<const resp::Reply> page) {
    if (page.empty()) return;
    int64_t now_ms = SystemClock().unix_us() / 1000;
    const int64_t servers_ms = last_delivery_ms_ + page[0].elements().at(2).integer();
    if (std::abs(servers_ms - now_ms) <= kMaxClockErrorMs) now_ms = servers_ms;
    for (const resp::Reply entry : page) {
      const std::vector<resp::Reply> facts = entry.elements();
      const StreamId id = StreamId::from_reply(facts.at(0).text());
      if (id == last_id_) continue;
      const int64_t idle_ms = facts.at(2).integer();
      const bool is_released = idle_ms < 0 && facts[1].text().empty();
      last_id_ = id;
      last_delivery_ms_ = is_released ? 0 : now_ms - idle_ms;
      sink_.stream_pending(id, last_delivery_ms_, static_cast<uint64_t>(facts.at(3).integer()));
      (is_released ? released_ : owned_[std::string(facts[1].text())]).push_back(id);
    }
  }

  client::Client& client_;
  Bytes key_;
  rdb::ValueSink& sink_;
  // These are the ids of the group's pending entries: by their consumers' names, and those that XNACK has released.
  std::map<std::string, std::vector<StreamId>> owned_;
  std::vector<StreamId> released_;
  // These describe the pending entry that was read last.
  std::optional<StreamId> last_id_;
  int64_t last_delivery_ms_ = 0;
};

}  // namespace

void read_stream_state(client::Client& client, Bytes key, rdb::ValueSink& sink) {
  StateReader(client, key, sink).read();
}

}  // namespace sardine::transfer
