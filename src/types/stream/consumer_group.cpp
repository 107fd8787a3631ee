#include "types/stream/consumer_group.h"

#include <algorithm>

namespace sardine {
namespace {

using stream::IdLeaf;
using stream::IdMap;
using stream::Record;

bool free_last_leaf(IdMap& map) {
  return map.free_last([](IdLeaf) {});
}

size_t bytes_of(const IdMap& map, Sizing sizing) {
  return map.memory_bytes(sizing, [](IdLeaf) { return 0; });
}

StreamId place_of(const Pending& pending) {
  return {pending.is_released() ? 0 : static_cast<uint64_t>(std::max<int64_t>(pending.delivery_ms, 0)) + 1,
          pending.turn};
}

}  // namespace

size_t Consumer::memory_bytes(Sizing sizing) const { return bytes_of(pending_, sizing); }

bool Consumer::free_some() { return free_last_leaf(pending_); }

Consumer* ConsumerGroup::find_consumer(Bytes name) {
  const BlockId block = consumers_.find(name);
  return block == BlockId::kNone ? nullptr : &consumers_.edit(block);
}

Consumer& ConsumerGroup::add_consumer(Bytes name, int64_t now_ms) {
  auto number = static_cast<uint32_t>(slots_.size());
  if (first_free_ != kNoSlot) {
    number = first_free_;
    first_free_ = slots_[number].next_free;
  }
  Consumer consumer(*storage_, number);
  consumer.seen_ms = now_ms;
  const BlockId block = consumers_.add(name, consumer);
  slots_.set(number, {block, kNoSlot});
  return consumers_.edit(block);
}

void ConsumerGroup::remove_consumer(Consumer& consumer) {
  consumer.pending_.for_each({}, [&](const Record& record) {
    if (keeps_claim_order()) leave_claim_order(*find_pending(record.id));
    pending_.erase(record.id);
    return true;
  });
  const uint32_t number = consumer.number_;
  storage_->disposal.add(consumer);
  consumers_.erase(name_of(number));
  slots_.set(number, {BlockId::kNone, first_free_});
  first_free_ = number;
  if (!consumers_.empty()) return;
  slots_.clear();
  first_free_ = kNoSlot;
}

Pending ConsumerGroup::unpack(const Record& record) {
  ByteReader reader(record.value);
  Pending pending{.id = record.id, .consumer = static_cast<uint32_t>(reader.varint() - 2)};
  pending.deliveries = reader.varint();
  pending.delivery_ms = static_cast<int64_t>(record.id.ms + static_cast<uint64_t>(unzigzag(reader.varint())));
  if (!reader.done()) pending.turn = reader.varint();
  return pending;
}

std::optional<Pending> ConsumerGroup::find_pending(StreamId id) const {
  const auto value = pending_.find(id);
  return value ? std::optional(unpack({id, *value})) : std::nullopt;
}

std::optional<Pending> ConsumerGroup::first_pending(const StreamRange& range) const {
  std::optional<Pending> first;
  for_each_pending(range, [&](const Pending& pending) {
    first = pending;
    return false;
  });
  return first;
}

void ConsumerGroup::for_each_pending(const StreamRange& range, PendingVisitor visit) const {
  pending_.for_each(range, [&](const Record& record) { return visit(unpack(record)); });
}

void ConsumerGroup::for_each_pending(const Consumer& consumer, const StreamRange& range, PendingVisitor visit) const {
  consumer.pending_.for_each(range, [&](const Record& record) { return visit(*find_pending(record.id)); });
}

void ConsumerGroup::set_pending(const Pending& pending) {
  if (pending.is_released()) keep_claim_order();
  const auto old = find_pending(pending.id);
  if (!old || old->consumer != pending.consumer) {
    if (old && old->has_owner()) ids_of(old->consumer).erase(pending.id);
    if (pending.has_owner()) ids_of(pending.consumer).put({pending.id, {}});
  }
  Pending placed = pending;
  if (keeps_claim_order()) {
    if (old) leave_claim_order(*old);
    join_claim_order(placed);
  }
  write(placed);
}

void ConsumerGroup::write(const Pending& pending) {
  Scratch packed;
  packed.append_varint(static_cast<uint32_t>(pending.consumer + 2));
  packed.append_varint(pending.deliveries);
  packed.append_varint(zigzag(static_cast<int64_t>(static_cast<uint64_t>(pending.delivery_ms) - pending.id.ms)));
  if (keeps_claim_order()) packed.append_varint(pending.turn);
  pending_.put({pending.id, packed.view()});
}

bool ConsumerGroup::acknowledge(StreamId id) {
  const auto pending = find_pending(id);
  if (!pending) return false;
  if (pending->has_owner()) ids_of(pending->consumer).erase(id);
  if (keeps_claim_order()) leave_claim_order(*pending);
  pending_.erase(id);
  return true;
}

// Entries that were delivered at the same time were most likely delivered in the order of their ids.
void ConsumerGroup::keep_claim_order() {
  if (keeps_claim_order()) return;
  claim_order_ = storage_->arena.create(ClaimOrder{IdMap(*storage_)});
  for (auto next = first_pending({}); next; next = first_pending(StreamRange::after(next->id))) {
    join_claim_order(*next);
    write(*next);
  }
}

void ConsumerGroup::join_claim_order(Pending& pending) {
  ClaimOrder& order = edit_claim_order();
  pending.turn = ++order.last_turn;
  Scratch id;
  stream::append_step(id, {}, pending.id);
  order.places.put({place_of(pending), id.view()});
  if (!pending.is_released()) return;
  ++order.released_count;
  ++storage_->newer_stream_state.lasting;
}

void ConsumerGroup::leave_claim_order(const Pending& pending) {
  ClaimOrder& order = edit_claim_order();
  order.places.erase(place_of(pending));
  if (!pending.is_released()) return;
  --order.released_count;
  --storage_->newer_stream_state.lasting;
}

void ConsumerGroup::visit_places(const StreamRange& places, PendingVisitor visit) const {
  claim_order().places.for_each(places, [&](const Record& record) {
    ByteReader id(record.value);
    return visit(*find_pending(stream::read_step(id, {})));
  });
}

void ConsumerGroup::for_each_in_claim_order(PendingVisitor visit) const { visit_places({}, visit); }

void ConsumerGroup::for_each_released(uint64_t after_turn, PendingVisitor visit) const {
  if (released_count() > 0) visit_places({{0, after_turn + 1}, {0, UINT64_MAX}}, visit);
}

ConsumerGroup ConsumerGroup::clone() const {
  const auto copy_leaves = [](const IdMap& from, IdMap& to) {
    from.for_each_leaf([&](IdLeaf leaf) { to.push_leaf(leaf.bytes()); });
  };
  ConsumerGroup copy(*storage_);
  copy.position = position;
  copy_leaves(pending_, copy.pending_);
  if (keeps_claim_order()) {
    ClaimOrder order = {IdMap(*storage_), claim_order().last_turn, released_count()};
    copy_leaves(claim_order().places, order.places);
    copy.claim_order_ = storage_->arena.create(order);
    storage_->newer_stream_state.lasting += released_count();
  }
  // The records name the consumers by number, so each must get the one that it has here.
  copy.first_free_ = first_free_;
  for (size_t number = 0; number < slots_.size(); ++number) copy.slots_.push_back(slots_[number]);
  consumers_.for_each([&](Bytes name, const Consumer& consumer) {
    Consumer twin = consumer;
    twin.pending_ = IdMap(*storage_);
    copy_leaves(consumer.pending_, twin.pending_);
    copy.slots_.set(consumer.number_, {copy.consumers_.add(name, twin), kNoSlot});
  });
  return copy;
}

size_t ConsumerGroup::memory_bytes(Sizing sizing) const {
  const size_t order_bytes =
      keeps_claim_order() ? storage_->arena.footprint(claim_order_) + bytes_of(claim_order().places, sizing) : 0;
  return order_bytes + bytes_of(pending_, sizing) + slots_.memory_bytes() + consumers_.memory_bytes(sizing);
}

bool ConsumerGroup::free_some() {
  if (keeps_claim_order()) {
    ClaimOrder& order = edit_claim_order();
    storage_->newer_stream_state.lasting -= order.released_count;
    order.released_count = 0;
    if (free_last_leaf(order.places)) return true;
    storage_->arena.free(claim_order_);
    claim_order_ = BlockId::kNone;
  }
  if (free_last_leaf(pending_) || consumers_.free_some()) return true;
  slots_.clear();
  return false;
}

}  // namespace sardine
