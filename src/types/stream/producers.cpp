#include "types/stream/producers.h"

#include <algorithm>
#include <utility>

namespace sardine::stream {

std::optional<StreamId> Producer::find(Bytes name) const {
  const BlockId block = by_name_.find(name);
  return block == BlockId::kNone ? std::nullopt : std::optional(by_name_.view(block).id);
}

void Producer::add(Bytes name, StreamId id) {
  // A name that is used again after it has expired moves to the back.
  if (const BlockId old = by_name_.find(name); old != BlockId::kNone) {
    size_t rank = 0;
    while (in_order_[rank] != old) ++rank;
    in_order_.erase(rank, rank + 1);
    by_name_.erase(name);
  }
  in_order_.insert(size(), by_name_.add(name, {id}));
}

void Producer::forget_oldest() {
  by_name_.erase(name_at(0));
  in_order_.erase(0, 1);
}

bool Producer::free_some() {
  if (size() > 0) forget_oldest();
  return size() > 0;
}

Producers::Producers(Storage& storage, IdempotenceWindow window)
    : storage_(&storage), producers_(storage), window_(window) {
  note_own_window(window != usual_window(storage));
}

void Producers::note_own_window(bool is_own) {
  size_t& lasting = storage_->newer_stream_state.lasting;
  if (has_own_window_) --lasting;
  if (is_own) ++lasting;
  has_own_window_ = is_own;
}

void Producers::set_window(IdempotenceWindow window) {
  storage_->disposal.add(producers_);
  producers_ = NameMap<Producer>(*storage_);
  window_ = window;
  until_ms_ = 0;
  note_own_window(window != usual_window(*storage_));
}

int64_t Producers::end_of(StreamId id) const {
  return static_cast<int64_t>(std::min<uint64_t>(id.ms, INT64_MAX / 2)) + window_.seconds * 1000;
}

std::optional<StreamId> Producers::find(Bytes producer, Bytes name, int64_t now_ms) const {
  const BlockId block = producers_.find(producer);
  const auto id = block == BlockId::kNone ? std::nullopt : producers_.view(block).find(name);
  return id && is_current(*id, now_ms) ? id : std::nullopt;
}

void Producers::remember(Bytes producer_name, Bytes name, StreamId id) {
  BlockId block = producers_.find(producer_name);
  if (block == BlockId::kNone) block = producers_.add(producer_name, Producer(*storage_));
  Producer& producer = producers_.edit(block);
  producer.add(name, id);
  if (std::cmp_greater(producer.size(), window_.size)) producer.forget_oldest();
  ++added_count;
  until_ms_ = std::max(until_ms_, end_of(id));
  storage_->newer_stream_state.until_ms = std::max(storage_->newer_stream_state.until_ms, until_ms_);
}

// Each call can forget more entries than one XADD adds, so expired entries do not pile up.
void Producers::forget_some(int64_t now_ms) {
  constexpr int kProducersPerCall = 2;
  constexpr int kEntriesPerProducer = 8;
  for (int turn = 0; turn < kProducersPerCall && !producers_.empty(); ++turn) {
    const BlockId block = producers_.block_at(next_to_sweep_++ % producers_.size());
    for (int left = kEntriesPerProducer; left > 0 && !is_current(producers_.view(block).id_at(0), now_ms); --left) {
      if (producers_.edit(block).free_some()) continue;
      producers_.erase(producers_.name_in(block));
      break;
    }
  }
}

Producers Producers::clone() const {
  Producers copy(*storage_, window_);
  producers_.for_each([&](Bytes name, const Producer& producer) {
    for (size_t rank = 0; rank < producer.size(); ++rank) {
      copy.remember(name, producer.name_at(rank), producer.id_at(rank));
    }
  });
  copy.added_count = added_count;
  copy.duplicate_count = duplicate_count;
  return copy;
}

bool Producers::free_some() {
  note_own_window(false);
  return producers_.free_some();
}

}  // namespace sardine::stream
