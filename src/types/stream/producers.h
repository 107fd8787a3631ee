#pragma once

#include "base/stream_id.h"
#include "types/list/ring.h"
#include "types/stream/name_map.h"

namespace sardine::stream {

// A producer is a sender that names itself, and each of its messages, in XADD with IDMP. This class remembers the
// stream ids of the entries that one producer has recently added, under the names that it gave them.
class Producer {
 public:
  explicit Producer(Storage& storage) : by_name_(storage), in_order_(storage.arena) {}

  size_t size() const { return in_order_.size(); }
  // Ranks follow the order in which the entries were added, so the oldest has rank 0.
  Bytes name_at(size_t rank) const { return by_name_.name_in(in_order_[rank]); }
  StreamId id_at(size_t rank) const { return by_name_.view(in_order_[rank]).id; }
  std::optional<StreamId> find(Bytes name) const;

  // Remembers an entry as the newest, replacing any other with the same name.
  void add(Bytes name, StreamId id);
  // Forgets the entry of rank 0, which must exist.
  void forget_oldest();

  size_t memory_bytes(Sizing sizing) const { return by_name_.memory_bytes(sizing) + in_order_.memory_bytes(); }
  // Forgets the oldest entry, if there is one, and returns whether any remain.
  bool free_some();

 private:
  struct Entry {
    static size_t memory_bytes(Sizing /*sizing*/) { return 0; }

    StreamId id;
  };

  NameMap<Entry> by_name_;
  list::Ring<BlockId> in_order_;
};

// Holds what a stream remembers so that XADD with IDMP adds a message only once. The window limits how long entries are
// remembered, and how many for each producer. An entry's age is measured from the time in its id.
class Producers {
 public:
  Producers(Storage& storage, IdempotenceWindow window);

  // Returns the window that the server's settings give.
  static IdempotenceWindow usual_window(const Storage& storage) {
    return {storage.settings().stream_idmp_duration, storage.settings().stream_idmp_maxsize};
  }

  IdempotenceWindow window() const { return window_; }
  // Returns whether any state here, other than the counters, could change a reply.
  bool matters(int64_t now_ms) const { return has_own_window_ || (!producers_.empty() && now_ms < until_ms_); }
  // Sets the window and forgets all the producers. The counters are kept.
  void set_window(IdempotenceWindow window);

  // Returns all the producers. Some of their entries may have expired, which is_current() tells.
  const NameMap<Producer>& all() const { return producers_; }
  bool is_current(StreamId id, int64_t now_ms) const { return now_ms < end_of(id); }
  // Returns the stream id of the entry that the producer added under this name. Returns nothing if there is no such
  // entry, or if it has expired or been forgotten.
  std::optional<StreamId> find(Bytes producer, Bytes name, int64_t now_ms) const;

  // Records an added entry. The producer's oldest entry is forgotten if it now has more than the window allows.
  void remember(Bytes producer, Bytes name, StreamId id);
  // Forgets some expired entries of a few producers. Successive calls take the producers in turn.
  void forget_some(int64_t now_ms);

  // object.h describes these three functions.
  Producers clone() const;
  size_t memory_bytes(Sizing sizing) const { return producers_.memory_bytes(sizing); }
  bool free_some();

  // These count the entries that were ever remembered, and the messages that were not added because they were
  // duplicates.
  uint64_t added_count = 0;
  uint64_t duplicate_count = 0;

 private:
  // Returns the time, in milliseconds, at which the entry with this id expires from the window.
  int64_t end_of(StreamId id) const;
  // Sets `has_own_window_`, and keeps the storage's count of state that needs a newer dump format in step with it.
  void note_own_window(bool is_own);

  Storage* storage_;
  NameMap<Producer> producers_;
  IdempotenceWindow window_;
  // This is true if the window differed from usual_window() when it was set.
  bool has_own_window_ = false;
  // By this time, every remembered entry will have expired.
  int64_t until_ms_ = 0;
  // This, modulo the number of producers, is the rank of the one that forget_some() looks at next.
  size_t next_to_sweep_ = 0;
};

}  // namespace sardine::stream
