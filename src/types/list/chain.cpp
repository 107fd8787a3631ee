#include "types/list/chain.h"

#include <algorithm>

#include "types/list/element_coder.h"

namespace sardine::list {

std::pair<size_t, size_t> Chain::locate(size_t index) const {
  auto entry = entries_.reader();
  if (index < element_count_ / 2) {
    size_t at = 0;
    for (; index >= entry(at).count; ++at) index -= entry(at).count;
    return {at, index};
  }
  size_t at = segment_count();
  size_t start = element_count_;
  while (start > index) start -= entry(--at).count;
  return {at, index - start};
}

void Chain::insert(size_t at, Bytes segment) {
  const size_t count = Segment(segment).count();
  entries_.insert(at, {storage_->arena.allocate(segment), static_cast<uint32_t>(count)});
  element_count_ += count;
}

void Chain::apply(size_t at, Patch& patch) {
  const Entry entry = entries_[at];
  for (const auto& [offset, removed, inserted] : patch.finish()) {
    storage_->arena.splice(entry.block, offset, removed, inserted);
  }
  element_count_ = element_count_ - entry.count + patch.count();
  entries_.set(at, {entry.block, static_cast<uint32_t>(patch.count())});
}

void Chain::swap(size_t one, size_t other) {
  const Entry first = entries_[one];
  entries_.set(one, entries_[other]);
  entries_.set(other, first);
}

void Chain::erase(size_t first, size_t end) {
  Chain garbage(*storage_);
  for (size_t at = first; at < end; ++at) {
    garbage.entries_.insert(at - first, entries_[at]);
    garbage.element_count_ += count_in(at);
  }
  element_count_ -= garbage.element_count_;
  entries_.erase(first, end);
  storage_->disposal.add(garbage);
}

void Chain::forget_last() {
  const size_t last = segment_count() - 1;
  element_count_ -= count_in(last);
  storage_->arena.free(entries_[last].block);
  entries_.abandon_last();
}

bool Chain::free_some() {
  if (segment_count() == 0) return false;
  ElementCoder(*storage_).discard_all(Segment(segment(segment_count() - 1)));
  forget_last();
  return segment_count() > 0;
}

Chain Chain::clone() const {
  Chain copy(*storage_);
  for (size_t at = 0; at < segment_count(); ++at) {
    Scratch duplicate;
    ElementCoder(*storage_).duplicate_all(Segment(segment(at)), duplicate);
    copy.insert(at, duplicate.view());
  }
  return copy;
}

size_t Chain::memory_bytes(Sizing /*sizing*/) const {
  size_t bytes = entries_.memory_bytes();
  for (size_t at = 0; at < segment_count(); ++at) {
    bytes += storage_->arena.footprint(entries_[at].block);
    bytes += ElementCoder(*storage_).memory_bytes_outside(Segment(segment(at)));
  }
  return bytes;
}

// The cursor counts down, so the recoding pass ends however fast the list grows.
uint64_t Chain::recode(uint64_t cursor, Bytes key) {
  const size_t at = (cursor == 0 ? segment_count() : std::min(cursor, segment_count())) - 1;
  Scratch better;
  if (ElementCoder(*storage_, key).recode_all(Segment(segment(at)), better)) {
    storage_->arena.assign(entries_[at].block, better.view());
  }
  return at;
}

}  // namespace sardine::list
