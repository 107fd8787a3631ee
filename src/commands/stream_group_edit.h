#pragma once

#include "commands/stream_words.h"

namespace sardine {

// One command's changes to a group on behalf of a consumer, which is created if need be. Each change is given to the
// log and the replicas as a command that does not depend on the time.
class GroupEdit {
 public:
  GroupEdit(Call& c, Edit<Stream>& stream, Bytes group_name, ConsumerGroup& group, Bytes consumer_name);

  const Consumer& consumer() const { return *consumer_; }

  void assign(StreamId id, int64_t delivery_ms, uint64_t deliveries);
  void acknowledge(StreamId id);
  // Says that the consumer got new work.
  void note_activity(int64_t unix_ms) { consumer_->active_ms = std::max(consumer_->active_ms, unix_ms); }
  void move_to(const ReadPosition& position);
  // Call last.
  void finish();

 private:
  void flush_claims();

  Call& c_;
  Edit<Stream>& stream_;
  Bytes group_name_;
  ConsumerGroup& group_;
  Consumer* consumer_;
  size_t changes_ = 0;
  // Assignments with the same time and count share one XCLAIM.
  std::vector<StreamIdText> claimed_;
  int64_t claimed_ms_ = 0;
  uint64_t claimed_deliveries_ = 0;
};

// About how much a group grows when this consumer, who may be new, is given so many more pending entries.
size_t bytes_to_deliver(const ConsumerGroup& group, Bytes consumer_name, size_t new_pending);
// The same for keeping a claim order, and for so many more entries in it.
size_t bytes_to_order_claims(const ConsumerGroup& group, size_t new_pending);

}  // namespace sardine
