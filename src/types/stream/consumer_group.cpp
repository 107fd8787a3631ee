#include "types/stream/consumer_group.h"

namespace sardine {
namespace {

using stream::IdMap;
using stream::IdRun;
using stream::Record;

bool free_last_run(IdMap& map) {
  return map.free_last([](IdRun) {});
}

size_t bytes_of(const IdMap& map, Sizing sizing) {
  return map.memory_bytes(sizing, [](IdRun) { return 0; });
}

}  // namespace

size_t Consumer::memory_bytes(Sizing sizing) const { return bytes_of(pending_, sizing); }

bool Consumer::free_some() { return free_last_run(pending_); }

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
  Pending pending{.id = record.id, .consumer = static_cast<uint32_t>(reader.varint() - 1)};
  pending.deliveries = reader.varint();
  pending.delivery_ms = static_cast<int64_t>(record.id.ms + static_cast<uint64_t>(unzigzag(reader.varint())));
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
  if (const auto old = find_pending(pending.id); !old || old->consumer != pending.consumer) {
    if (old && old->consumer != Pending::kNobody) ids_of(old->consumer).erase(pending.id);
    if (pending.consumer != Pending::kNobody) ids_of(pending.consumer).put({pending.id, {}});
  }
  Scratch packed;
  packed.append_varint(static_cast<uint32_t>(pending.consumer + 1));
  packed.append_varint(pending.deliveries);
  packed.append_varint(zigzag(static_cast<int64_t>(static_cast<uint64_t>(pending.delivery_ms) - pending.id.ms)));
  pending_.put({pending.id, packed.view()});
}

bool ConsumerGroup::acknowledge(StreamId id) {
  const auto pending = find_pending(id);
  if (!pending) return false;
  ids_of(pending->consumer).erase(id);
  pending_.erase(id);
  return true;
}

ConsumerGroup ConsumerGroup::clone() const {
  const auto copy_runs = [](const IdMap& from, IdMap& to) {
    from.for_each_run([&](IdRun run) { to.push_run(run.bytes()); });
  };
  ConsumerGroup copy(*storage_);
  copy.position = position;
  copy_runs(pending_, copy.pending_);
  // The records name the consumers by number, so each must get the one that it has here.
  copy.first_free_ = first_free_;
  for (size_t number = 0; number < slots_.size(); ++number) copy.slots_.push_back(slots_[number]);
  consumers_.for_each([&](Bytes name, const Consumer& consumer) {
    Consumer twin = consumer;
    twin.pending_ = IdMap(*storage_);
    copy_runs(consumer.pending_, twin.pending_);
    copy.slots_.set(consumer.number_, {copy.consumers_.add(name, twin), kNoSlot});
  });
  return copy;
}

size_t ConsumerGroup::memory_bytes(Sizing sizing) const {
  return bytes_of(pending_, sizing) + slots_.memory_bytes() + consumers_.memory_bytes(sizing);
}

bool ConsumerGroup::free_some() {
  if (free_last_run(pending_) || consumers_.free_some()) return true;
  slots_.clear();
  return false;
}

}  // namespace sardine
