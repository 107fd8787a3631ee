#pragma once

#include "base/stream_id.h"
#include "types/list/ring.h"
#include "types/stream/name_map.h"

namespace sardine::stream {

// The entries that one producer has lately added, by the names that it gave them.
class Producer {
 public:
  explicit Producer(Storage& storage) : by_name_(storage), in_order_(storage.arena) {}

  size_t size() const { return in_order_.size(); }
  // The oldest has rank 0.
  Bytes name_at(size_t rank) const { return by_name_.name_in(in_order_[rank]); }
  StreamId id_at(size_t rank) const { return by_name_.view(in_order_[rank]).id; }
  std::optional<StreamId> find(Bytes name) const;

  void add(Bytes name, StreamId id);
  void forget_oldest();

  size_t memory_bytes(Sizing sizing) const { return by_name_.memory_bytes(sizing) + in_order_.memory_bytes(); }
  bool free_some();

 private:
  struct Entry {
    static size_t memory_bytes(Sizing /*sizing*/) { return 0; }

    StreamId id;
  };

  NameMap<Entry> by_name_;
  list::Ring<BlockId> in_order_;
};

// What a stream remembers so that XADD with IDMP adds a message only once. An entry's age is that of its id.
class Producers {
 public:
  Producers(Storage& storage, IdempotenceWindow window);

  static IdempotenceWindow usual_window(const Storage& storage) {
    return {storage.settings().stream_idmp_duration, storage.settings().stream_idmp_maxsize};
  }

  IdempotenceWindow window() const { return window_; }
  // Whether it has anything that would change a reply, other than its counters.
  bool matters(int64_t now_ms) const { return has_own_window_ || (!producers_.empty() && now_ms < until_ms_); }
  // It forgets all that it has, and keeps its counters.
  void set_window(IdempotenceWindow window);

  // Some of these may be too old to count.
  const NameMap<Producer>& all() const { return producers_; }
  bool is_current(StreamId id, int64_t now_ms) const { return now_ms < end_of(id); }
  std::optional<StreamId> find(Bytes producer, Bytes name, int64_t now_ms) const;

  void remember(Bytes producer, Bytes name, StreamId id);
  // Forgets what is too old for a few producers, which take turns.
  void forget_some(int64_t now_ms);

  Producers clone() const;
  size_t memory_bytes(Sizing sizing) const { return producers_.memory_bytes(sizing); }
  bool free_some();

  uint64_t added_count = 0;
  uint64_t duplicate_count = 0;

 private:
  int64_t end_of(StreamId id) const;
  void note_own_window(bool is_own);

  Storage* storage_;
  NameMap<Producer> producers_;
  IdempotenceWindow window_;
  bool has_own_window_ = false;
  int64_t until_ms_ = 0;
  size_t next_to_sweep_ = 0;
};

}  // namespace sardine::stream
