#include "types/stream/stream_entry.h"

namespace sardine {
namespace {

// Larger entries are not recoded, because a row is recoded in one step and its bytes are moved for each value that
// changes. No hash's row is this large, but an entry's can be.
constexpr size_t kMaxRecodedBytes = size_t{32} * 1024;

}  // namespace

void StreamEntry::recode() {
  if (payload().size() <= kMaxRecodedBytes) Row::recode();
}

namespace stream {

void EntryKeeper::discard(IdLeaf::Cursor from, const IdLeaf::Cursor& to) const {
  while (from.index() < to.index()) entry(from.next().value).discard();
}

void EntryKeeper::duplicate_all(const IdLeaf& leaf, Buffer& out) const {
  leaf.map_values([&](Bytes cell, Buffer& copy) { copy.append(entry(cell).duplicate().view()); }, out);
}

void EntryKeeper::recode_all(const IdLeaf& leaf, Buffer& out) const {
  const auto recode = [&](Bytes cell, Buffer& better) {
    StreamEntry fields = entry(cell);
    fields.recode();
    better.append(fields.cell());
  };
  leaf.map_values(recode, out);
  if (out.view() == leaf.bytes()) out.clear();
}

size_t EntryKeeper::memory_bytes_outside(const IdLeaf& leaf) const {
  size_t bytes = 0;
  for (IdLeaf::Cursor at = leaf.begin(); !at.done();) bytes += entry(at.next().value).memory_bytes();
  return bytes;
}

}  // namespace stream
}  // namespace sardine
