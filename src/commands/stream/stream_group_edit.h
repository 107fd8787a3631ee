#pragma once

#include "commands/stream/stream_words.h"

namespace sardine {

// Makes one command's changes to a consumer group on behalf of one consumer. Each change is recorded for the log and
// the replicas as an effect that does not depend on the time.
class GroupEdit {
 public:
  // Creates the consumer if it does not exist, and marks it as seen now.
  GroupEdit(Call& c, Edit<Stream>& stream, Bytes group_name, ConsumerGroup& group, Bytes consumer_name);

  const Consumer& consumer() const { return *consumer_; }

  // Makes the entry pending for this consumer, with the given delivery time and delivery count.
  void assign(StreamId id, int64_t delivery_ms, uint64_t deliveries);
  // Removes the entry from the group's pending entries, if it is among them.
  void acknowledge(StreamId id);
  // Records that the consumer got new work at this time.
  void note_activity(int64_t unix_ms) { consumer_->active_ms = std::max(consumer_->active_ms, unix_ms); }
  // Sets the position from which the group reads new entries.
  void move_to(const ReadPosition& position);
  // Records the remaining effects and reports the changes. It must be called after the last change.
  void finish();

 private:
  // Records the assignments in `claimed_` as one XCLAIM, and clears them.
  void flush_claims();

  Call& c_;
  Edit<Stream>& stream_;
  Bytes group_name_;
  ConsumerGroup& group_;
  Consumer* consumer_;
  size_t changes_ = 0;
  // Consecutive assignments with the same time and count are gathered here, to be recorded as one XCLAIM.
  std::vector<StreamIdText> claimed_;
  int64_t claimed_ms_ = 0;
  uint64_t claimed_deliveries_ = 0;
};

// Returns roughly how many bytes a group grows by when a consumer, which may be new, gets `new_pending` more entries.
size_t bytes_to_deliver(const ConsumerGroup& group, Bytes consumer_name, size_t new_pending);
// Returns roughly how many bytes a group grows by when it starts keeping a claim order, if it has none yet, and
// `new_pending` more entries are added to that order. The claim order lists the pending entries that XNACK has
// released, and then the rest by delivery time.
size_t bytes_to_order_claims(const ConsumerGroup& group, size_t new_pending);

}  // namespace sardine
