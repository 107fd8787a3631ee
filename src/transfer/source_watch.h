#pragma once

#include <set>

#include "transfer/dataset.h"
#include "transfer/feed.h"

namespace sardine::transfer {

// Keeps a feed from each of a live source's primaries, by the best method that they all allow.
class SourceWatch {
 public:
  // With kPasses there may still be feeds of notifications, since without CONFIG only the first one shows that they are
  // on.
  enum class Method : uint8_t { kReplication, kNotifications, kPasses };

  explicit SourceWatch(Dataset& source) : source_(source) {}

  Method method() const { return method_; }
  // Opens the feeds, or opens them anew if one is broken or the primaries have changed. Returns whether it did, in
  // which case changes may have been missed. Throws Outage or net::Error.
  bool connect_if_needed();
  Changes::List take_changes();
  // Waits until all that the source has done so far has been reported. Returns false if that cannot be known.
  bool catch_up();

 private:
  std::set<net::Endpoint> current_primaries();
  // Opens a feed from every primary. Returns false, with none open, if one does not allow the protocol.
  bool open_feeds(std::unique_ptr<Feed::Protocol> (*protocol)(Changes&));
  bool has_notifications_on();

  Dataset& source_;
  Method method_ = Method::kPasses;
  std::set<net::Endpoint> primaries_;  // It is empty while the watch is not connected.
  int64_t next_look_us_ = 0;           // When the primaries are next looked up.
  // Each of these cost the source a snapshot that did not arrive, so after a few, replication is given up.
  int failed_snapshots_ = 0;
  Changes changes_;
  std::vector<std::unique_ptr<Feed>> feeds_;
};

}  // namespace sardine::transfer
