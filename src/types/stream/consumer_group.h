#pragma once

#include "store/block_array.h"
#include "types/stream/id_map.h"
#include "types/stream/name_map.h"
#include "types/stream/stream_summary.h"

namespace sardine {

class Consumer {
 public:
  static constexpr int64_t kNever = -1;

  Consumer(Storage& storage, uint32_t number) : number_(number), pending_(storage) {}

  // It stays the same for as long as the consumer is in its group.
  uint32_t number() const { return number_; }
  size_t pending_count() const { return pending_.size(); }

  size_t memory_bytes(Sizing sizing) const;
  bool free_some();

  int64_t seen_ms = 0;         // When it last asked for entries.
  int64_t active_ms = kNever;  // When it last got one to acknowledge.

 private:
  friend class ConsumerGroup;

  uint32_t number_;
  stream::IdMap pending_;  // Only the ids.
};

// An entry that has been delivered and not yet acknowledged. The stream may no longer have it.
struct Pending {
  // Only while a group is being loaded, as a dump names the owners last.
  static constexpr uint32_t kNobody = UINT32_MAX;
  // XNACK has given it back to the group. Its delivery time is 0.
  static constexpr uint32_t kReleased = UINT32_MAX - 1;

  bool is_released() const { return consumer == kReleased; }
  bool has_owner() const { return consumer < kReleased; }

  StreamId id;
  uint32_t consumer;  // Its number.
  int64_t delivery_ms;
  uint64_t deliveries;
  uint64_t turn = 0;  // The group sets this. It orders entries with the same time, once the group keeps a claim order.
};

// A group's consumers and its pending entries, each of which is a record:
//
//   varint the consumer's number + 2, varint deliveries, varint zigzag of the delivery time less the id's, [varint
//   turn]
class ConsumerGroup {
 public:
  using Consumers = stream::NameMap<Consumer>;
  using PendingVisitor = FunctionRef<bool(const Pending&)>;  // Returns whether to go on. It must not change the group.

  explicit ConsumerGroup(Storage& storage)
      : storage_(&storage), pending_(storage), consumers_(storage), slots_(storage.arena) {}

  const Consumers& consumers() const { return consumers_; }
  Bytes name_of(uint32_t consumer) const {
    return consumer == Pending::kReleased ? Bytes() : consumers_.name_in(slots_[consumer].consumer);
  }
  Consumer* find_consumer(Bytes name);
  // The name must be new.
  Consumer& add_consumer(Bytes name, int64_t now_ms);
  // With its pending entries.
  void remove_consumer(Consumer& consumer);

  size_t pending_count() const { return pending_.size(); }
  std::optional<Pending> find_pending(StreamId id) const;
  std::optional<Pending> first_pending(const StreamRange& range) const;
  void for_each_pending(const StreamRange& range, PendingVisitor visit) const;
  void for_each_pending(const Consumer& consumer, const StreamRange& range, PendingVisitor visit) const;
  // Takes the entry from whichever consumer had it.
  void set_pending(const Pending& pending);
  // Returns whether it was pending.
  bool acknowledge(StreamId id);

  // The order in which entries are claimed: the released ones as they were released, and then the rest by delivery
  // time. It takes memory, so a group keeps it only from its first release or keep_claim_order() on.
  bool keeps_claim_order() const { return claim_order_ != BlockId::kNone; }
  void keep_claim_order();
  void for_each_in_claim_order(PendingVisitor visit) const;
  size_t released_count() const { return keeps_claim_order() ? claim_order().released_count : 0; }
  // Visits the released entries whose turn is after this one.
  void for_each_released(uint64_t after_turn, PendingVisitor visit) const;

  ConsumerGroup clone() const;
  size_t memory_bytes(Sizing sizing) const;
  bool free_some();

  ReadPosition position;

 private:
  // There is one for each number that a consumer has had.
  struct Slot {
    BlockId consumer;
    uint32_t next_free;  // While there is no consumer.
  };
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  // Each record has a time and a turn for its id, and the entry's id for its value.
  struct ClaimOrder {
    stream::IdMap places;
    uint64_t last_turn = 0;
    size_t released_count = 0;
  };
  const ClaimOrder& claim_order() const { return storage_->arena.view_as<ClaimOrder>(claim_order_); }
  ClaimOrder& edit_claim_order() { return storage_->arena.edit_as<ClaimOrder>(claim_order_); }
  void visit_places(const StreamRange& places, PendingVisitor visit) const;
  void join_claim_order(Pending& pending);
  void leave_claim_order(const Pending& pending);
  void write(const Pending& pending);

  static Pending unpack(const stream::Record& record);
  stream::IdMap& ids_of(uint32_t consumer) { return consumers_.edit(slots_[consumer].consumer).pending_; }

  Storage* storage_;
  stream::IdMap pending_;
  Consumers consumers_;
  BlockArray<Slot> slots_;
  uint32_t first_free_ = kNoSlot;
  BlockId claim_order_ = BlockId::kNone;
};

}  // namespace sardine
