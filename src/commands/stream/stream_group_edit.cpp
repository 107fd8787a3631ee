#include "commands/stream/stream_group_edit.h"

namespace sardine {
namespace {

constexpr size_t kMaxIdsInEffect = 512;
constexpr size_t kPendingBytes = 16;

}  // namespace

size_t bytes_to_deliver(const ConsumerGroup& group, Bytes consumer_name, size_t new_pending) {
  constexpr size_t kConsumerBytes = 128;
  const bool is_new = group.consumers().find(consumer_name) == BlockId::kNone;
  return (is_new ? kConsumerBytes + consumer_name.size() : 0) +
         kPendingBytes * new_pending * (group.keeps_claim_order() ? 2 : 1);
}

size_t bytes_to_order_claims(const ConsumerGroup& group, size_t new_pending) {
  return kPendingBytes * (new_pending + (group.keeps_claim_order() ? 0 : group.pending_count()));
}

GroupEdit::GroupEdit(Call& c, Edit<Stream>& stream, Bytes group_name, ConsumerGroup& group, Bytes consumer_name)
    : c_(c), stream_(stream), group_name_(group_name), group_(group), consumer_(group.find_consumer(consumer_name)) {
  if (consumer_ == nullptr) {
    consumer_ = &group.add_consumer(consumer_name, c.now_ms());
    stream.changed_unwatched(event::kXgroupCreateconsumer);
    c.effect({"XGROUP", "CREATECONSUMER", stream.key(), group_name, consumer_name});
  }
  consumer_->seen_ms = c.now_ms();
}

void GroupEdit::assign(StreamId id, int64_t delivery_ms, uint64_t deliveries) {
  group_.set_pending({id, consumer_->number(), delivery_ms, deliveries});
  ++changes_;
  if (!c_.wants_effects()) return;
  if (delivery_ms != claimed_ms_ || deliveries != claimed_deliveries_ || claimed_.size() == kMaxIdsInEffect) {
    flush_claims();
  }
  claimed_.emplace_back(id);
  claimed_ms_ = delivery_ms;
  claimed_deliveries_ = deliveries;
}

void GroupEdit::flush_claims() {
  if (claimed_.empty()) return;
  const NumberText time(claimed_ms_);
  const NumberText deliveries(static_cast<int64_t>(claimed_deliveries_));
  std::vector<Bytes> tail;
  tail.reserve(claimed_.size() + 6);
  for (const StreamIdText& id : claimed_) tail.push_back(id.view());
  tail.insert(tail.end(), {"TIME", time.view(), "RETRYCOUNT", deliveries.view(), "FORCE", "JUSTID"});
  c_.effect({"XCLAIM", stream_.key(), group_name_, group_.name_of(consumer_->number()), "0"}, tail);
  claimed_.clear();
}

void GroupEdit::acknowledge(StreamId id) {
  if (!group_.acknowledge(id)) return;
  ++changes_;
  c_.effect({"XACK", stream_.key(), group_name_, StreamIdText(id).view()});
}

void GroupEdit::move_to(const ReadPosition& position) {
  group_.position = position;
  ++changes_;
  flush_claims();
  c_.effect({"XGROUP", "SETID", stream_.key(), group_name_, StreamIdText(position.last_id).view(), "ENTRIESREAD",
             NumberText(position.entries_read).view()});
}

void GroupEdit::finish() {
  flush_claims();
  if (changes_ > 0) stream_.changed_unwatched(event::kUnpublished, changes_);
}

}  // namespace sardine
