#pragma once

#include <algorithm>

#include "rdb/value_reader.h"

namespace sardine::transfer {

// A dump lists a group's pending entries first, and says only later who has each. This sink puts the two together.
class GroupSink : public rdb::ValueSink {
 public:
  struct PendingEntry {
    StreamId id;
    int64_t delivery_ms;
    uint64_t deliveries;
  };

  void stream_group(Bytes name, StreamId last_id, std::optional<int64_t> entries_read) final {
    group_ = name;
    pending_.clear();
    on_group(last_id, entries_read.value_or(-1));
  }
  void stream_consumer(Bytes name, int64_t /*seen_ms*/, int64_t /*active_ms*/) final {
    consumer_ = name;
    on_consumer();
  }
  void stream_pending(StreamId id, int64_t delivery_ms, uint64_t deliveries) final {
    pending_.push_back({id, delivery_ms, deliveries});
  }
  void stream_owned(StreamId id) final { on_owned(find(id)); }
  void stream_released(StreamId id) final { on_released(find(id)); }

 protected:
  // These return the names that were given last.
  Bytes group() const { return group_; }
  Bytes consumer() const { return consumer_; }

 private:
  // `entries_read` is -1 if it is not known.
  virtual void on_group(StreamId last_id, int64_t entries_read) = 0;
  virtual void on_consumer() = 0;
  virtual void on_owned(const PendingEntry& entry) = 0;
  virtual void on_released(const PendingEntry& entry) = 0;

  const PendingEntry& find(StreamId id) const {
    const auto found = std::ranges::lower_bound(pending_, id, {}, &PendingEntry::id);
    if (found == pending_.end() || found->id != id) throw rdb::Error("a stream is damaged");
    return *found;
  }

  std::string group_;
  std::string consumer_;
  std::vector<PendingEntry> pending_;  // The group's pending entries, in order.
};

}  // namespace sardine::transfer
