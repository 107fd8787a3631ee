#include "transfer/source_watch.h"

#include "transfer/errors.h"
#include "transfer/notification_protocol.h"
#include "transfer/replication_protocol.h"

namespace sardine::transfer {

std::set<net::Endpoint> SourceWatch::current_primaries() {
  client::Client& client = source_.client();
  client.read_map();
  check_is_current(source_);
  std::set<net::Endpoint> primaries;
  for (const Slot slot : client.one_slot_each()) primaries.insert(client.owner_of(slot)->endpoint());
  next_look_us_ = SystemClock().steady_us() + kSecondUs;
  return primaries;
}

bool SourceWatch::connect_if_needed() {
  const bool is_whole = !primaries_.empty() && std::ranges::none_of(feeds_, &Feed::is_broken);
  if (is_whole && (SystemClock().steady_us() < next_look_us_ || current_primaries() == primaries_)) return false;
  const auto has_failed_early = [](const std::unique_ptr<Feed>& feed) {
    return feed->is_broken() && !feed->has_begun();
  };
  failed_snapshots_ += std::ranges::any_of(feeds_, has_failed_early) ? 1 : 0;
  feeds_.clear();
  primaries_.clear();
  std::set<net::Endpoint> primaries = current_primaries();
  // What a backend reports is a namespace's buckets, and not the keys in them.
  const bool has_own_keys = source_.backend_prefix().empty();
  method_ = Method::kPasses;
  constexpr int kMostFailedSnapshots = 3;
  if (has_own_keys && failed_snapshots_ < kMostFailedSnapshots && open_feeds(replication_protocol)) {
    method_ = Method::kReplication;
  } else if (has_own_keys && open_feeds(notification_protocol) && has_notifications_on()) {
    method_ = Method::kNotifications;
  }
  primaries_ = std::move(primaries);
  return true;
}

bool SourceWatch::open_feeds(std::unique_ptr<Feed::Protocol> (*protocol)(Changes&)) {
  client::Client& client = source_.client();
  for (const Slot slot : client.one_slot_each()) {
    std::unique_ptr<Feed> feed = Feed::open(client.owner_of(slot)->endpoint(), client.login(), protocol(changes_));
    if (!feed) {
      feeds_.clear();
      return false;
    }
    feeds_.push_back(std::move(feed));
  }
  return true;
}

bool SourceWatch::has_notifications_on() {
  client::Batch batch;
  batch.add({}, {"CONFIG", "GET", "notify-keyspace-events"});
  source_.client().run(batch);
  return batch[0].field("notify-keyspace-events").text().find_first_of("KE") != Bytes::npos;
}

Changes::List SourceWatch::take_changes() {
  Changes::List list = changes_.take();
  if (method_ == Method::kPasses && list.since_us) method_ = Method::kNotifications;
  return list;
}

bool SourceWatch::catch_up() {
  if (method_ != Method::kReplication) return false;
  check_is_current(source_);
  return std::ranges::all_of(feeds_, [&](const std::unique_ptr<Feed>& feed) {
    client::Node primary(feed->primary(), source_.client().login());
    const Bytes info = checked(source_.name(), primary.call({"INFO", "replication"})).text();
    while (!feed->protocol().has_reached(info) && !feed->is_broken()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return !feed->is_broken();
  });
}

}  // namespace sardine::transfer
