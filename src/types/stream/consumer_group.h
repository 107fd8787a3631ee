#pragma once

#include "store/arena/block_array.h"
#include "types/stream/id_map.h"
#include "types/stream/name_map.h"
#include "types/stream/stream_summary.h"

namespace sardine {

// Holds the state of one consumer in a ConsumerGroup.
class Consumer {
 public:
  static constexpr int64_t kNever = -1;

  Consumer(Storage& storage, uint32_t number) : number_(number), pending_(storage) {}

  // Returns the number by which pending entries refer to this consumer. It stays the same for as long as the consumer
  // is in its group.
  uint32_t number() const { return number_; }
  size_t pending_count() const { return pending_.size(); }

  size_t memory_bytes(Sizing sizing) const;
  bool free_some();

  int64_t seen_ms = 0;         // When it last asked for entries.
  int64_t active_ms = kNever;  // When it last got an entry to acknowledge.

 private:
  friend class ConsumerGroup;

  uint32_t number_;
  stream::IdMap pending_;  // The ids of its pending entries, with empty values.
};

// Describes an entry that has been delivered and not yet acknowledged. The stream may no longer have the entry.
struct Pending {
  // An entry has this consumer only while its group is being loaded, since a dump names the owners last.
  static constexpr uint32_t kNobody = UINT32_MAX;
  // An entry has this consumer once XNACK has given it back to the group. Its delivery time is then 0.
  static constexpr uint32_t kReleased = UINT32_MAX - 1;

  bool is_released() const { return consumer == kReleased; }
  bool has_owner() const { return consumer < kReleased; }

  StreamId id;
  uint32_t consumer;  // The owner's number, or kNobody or kReleased.
  int64_t delivery_ms;
  uint64_t deliveries;
  // This orders entries with the same delivery time. The group sets it only once it keeps a claim order, which is the
  // order in which its pending entries are offered to be claimed.
  uint64_t turn = 0;
};

// Holds a group's consumers and its pending entries. Each pending entry is a record in an IdMap, with this value:
//
//   varint the consumer's number + 2, varint deliveries, varint zigzag(delivery time - the id's time), [varint turn]
//
// Pointers and references to consumers are good until the consumer is removed, or until blocks move between commands.
class ConsumerGroup {
 public:
  using Consumers = stream::NameMap<Consumer>;
  // A PendingVisitor returns whether to go on. It must not change the group.
  using PendingVisitor = FunctionRef<bool(const Pending&)>;

  explicit ConsumerGroup(Storage& storage)
      : storage_(&storage), pending_(storage), consumers_(storage), slots_(storage.arena) {}

  const Consumers& consumers() const { return consumers_; }
  // Returns the name of the consumer with this number, or an empty name for Pending::kReleased.
  Bytes name_of(uint32_t consumer) const {
    return consumer == Pending::kReleased ? Bytes() : consumers_.name_in(slots_[consumer].consumer);
  }
  // Returns null if there is no consumer with this name.
  Consumer* find_consumer(Bytes name);
  // Adds a consumer that was last seen at `now_ms`. The name must be new.
  Consumer& add_consumer(Bytes name, int64_t now_ms);
  // Removes the consumer and its pending entries.
  void remove_consumer(Consumer& consumer);

  size_t pending_count() const { return pending_.size(); }
  std::optional<Pending> find_pending(StreamId id) const;
  std::optional<Pending> first_pending(const StreamRange& range) const;
  void for_each_pending(const StreamRange& range, PendingVisitor visit) const;
  void for_each_pending(const Consumer& consumer, const StreamRange& range, PendingVisitor visit) const;
  // Adds or replaces a pending entry, taking it from whichever consumer had it before.
  void set_pending(const Pending& pending);
  // Removes a pending entry, and returns whether there was one with this id.
  bool acknowledge(StreamId id);

  // The claim order has the released entries (those that XNACK gave back) first, in the order of their release, and
  // then the rest by delivery time. It takes memory, so a group keeps it only after its first release or a call to
  // keep_claim_order().
  bool keeps_claim_order() const { return claim_order_ != BlockId::kNone; }
  void keep_claim_order();
  // Visits the pending entries in the claim order. keeps_claim_order() must be true.
  void for_each_in_claim_order(PendingVisitor visit) const;
  size_t released_count() const { return keeps_claim_order() ? claim_order().released_count : 0; }
  // Visits the released entries whose turn is after `after_turn`.
  void for_each_released(uint64_t after_turn, PendingVisitor visit) const;

  // object.h describes these three functions.
  ConsumerGroup clone() const;
  size_t memory_bytes(Sizing sizing) const;
  bool free_some();

  ReadPosition position;

 private:
  // There is one slot for each consumer number that has been given out.
  struct Slot {
    BlockId consumer;
    uint32_t next_free;  // The next unused number, while this one is unused.
  };
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  // Each record in `places` has an id made of a time and a turn, and holds the pending entry's id as its value.
  struct ClaimOrder {
    stream::IdMap places;
    // This is the highest Pending::turn that has been given out.
    uint64_t last_turn = 0;
    size_t released_count = 0;
  };
  const ClaimOrder& claim_order() const { return storage_->arena.view_as<ClaimOrder>(claim_order_); }
  ClaimOrder& edit_claim_order() { return storage_->arena.edit_as<ClaimOrder>(claim_order_); }
  // Visits, in the claim order, the pending entries whose records in ClaimOrder::places lie in this range.
  void visit_places(const StreamRange& places, PendingVisitor visit) const;
  // Gives the entry the next turn, and adds it to the claim order.
  void join_claim_order(Pending& pending);
  void leave_claim_order(const Pending& pending);
  // Packs the entry into its record in `pending_`, without updating its consumer or the claim order.
  void write(const Pending& pending);

  static Pending unpack(const stream::Record& record);
  // Returns the stream ids of the pending entries that the consumer with this number owns.
  stream::IdMap& ids_of(uint32_t consumer) { return consumers_.edit(slots_[consumer].consumer).pending_; }

  Storage* storage_;
  stream::IdMap pending_;
  Consumers consumers_;
  BlockArray<Slot> slots_;
  // This is the first in the list of unused consumer numbers, or kNoSlot.
  uint32_t first_free_ = kNoSlot;
  BlockId claim_order_ = BlockId::kNone;
};

}  // namespace sardine
