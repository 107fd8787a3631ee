#pragma once

#include "types/hash/row.h"
#include "types/stream/id_leaf.h"

namespace sardine {

// This is a handle on the fields of one stream entry. They are packed like a small hash's, but a name may occur more
// than once.
class StreamEntry : public Row {
 public:
  StreamEntry(Storage& storage, Bytes cell, Bytes key) : Row(storage, cell, key, Role::kElement) {}

  using Row::assign;
  using Row::discard;
  using Row::duplicate;
  using Row::for_each;
  using Row::memory_bytes;
  using Row::outline;
  using Row::size;

  // Recodes the fields, which may change the cell. An entry whose payload is over 32 KB is left as it is.
  void recode();
};

namespace stream {

// Frees, copies, recodes and measures the entries of a leaf whose values are StreamEntry cells. A function that appends
// a new leaf to `out` does not change the bytes of the old one.
class EntryKeeper {
 public:
  // `key` is needed only to recode.
  explicit EntryKeeper(Storage& storage, Bytes key = {}) : storage_(&storage), key_(key) {}

  // Frees what the entries between the cursors own.
  void discard(IdLeaf::Cursor from, const IdLeaf::Cursor& to) const;
  void discard_all(const IdLeaf& leaf) const { discard(leaf.begin(), leaf.end()); }
  // Appends to `out` a leaf that holds deep copies of the entries.
  void duplicate_all(const IdLeaf& leaf, Buffer& out) const;
  // Recodes the entries. If any cell changed, writes a leaf to the empty `out`, and that leaf must replace the old one.
  void recode_all(const IdLeaf& leaf, Buffer& out) const;
  // Returns the memory that the entries own outside the leaf.
  size_t memory_bytes_outside(const IdLeaf& leaf) const;

 private:
  StreamEntry entry(Bytes cell) const { return {*storage_, cell, key_}; }

  Storage* storage_;
  Bytes key_;
};

}  // namespace stream
}  // namespace sardine
