#include "types/stream/large_stream.h"

#include "types/stream/stream_entry.h"

namespace sardine::stream {

bool LargeStream::free_some() {
  if (producers != BlockId::kNone) {
    const BlockId block = producers;
    producers = BlockId::kNone;
    storage_->disposal.add_block<Producers>(block);
  }
  return entries.free_last([&](IdLeaf leaf) { EntryKeeper(*storage_).discard_all(leaf); }) || groups.free_some();
}

LargeStream LargeStream::clone() const {
  LargeStream copy(*storage_);
  copy.header = header;
  entries.for_each_leaf([&](IdLeaf leaf) {
    Scratch duplicate;
    EntryKeeper(*storage_).duplicate_all(leaf, duplicate);
    copy.entries.push_leaf(duplicate.view());
  });
  groups.for_each([&](Bytes name, const ConsumerGroup& group) { copy.groups.add(name, group.clone()); });
  if (producers != BlockId::kNone) {
    copy.producers = storage_->arena.create(storage_->arena.view_as<Producers>(producers).clone());
  }
  return copy;
}

size_t LargeStream::memory_bytes(Sizing sizing) const {
  const Arena& arena = storage_->arena;
  const size_t producer_bytes =
      producers == BlockId::kNone
          ? 0
          : arena.footprint(producers) + arena.view_as<Producers>(producers).memory_bytes(sizing);
  return producer_bytes + groups.memory_bytes(sizing) +
         entries.memory_bytes(sizing, [&](IdLeaf leaf) { return EntryKeeper(*storage_).memory_bytes_outside(leaf); });
}

// The cursor counts down, so the recoding pass ends however fast the stream grows.
uint64_t LargeStream::recode(uint64_t cursor, Bytes key) {
  if (entries.empty()) return 0;
  const size_t rank = (cursor == 0 ? entries.size() : std::min(cursor, entries.size())) - 1;
  return entries.rewrite_leaf(rank,
                              [&](IdLeaf leaf, Buffer& out) { EntryKeeper(*storage_, key).recode_all(leaf, out); });
}

}  // namespace sardine::stream
