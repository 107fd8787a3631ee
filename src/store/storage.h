#pragma once

#include "codec/codec.h"
#include "store/arena/arena.h"
#include "store/arena/disposal.h"
#include "store/cell.h"
#include "store/entry_shapes.h"
#include "store/hashed_key.h"

namespace sardine {

// Holds the choices that are made when a Storage is created.
struct StorageOptions {
  HashSecret secret{};
  // Deadlines up to two years past this take less room.
  int64_t start_ms = 0;
  // This is for tests. It makes pages tiny, learning eager and the arena move blocks at every chance, so that rare
  // paths are taken all the time.
  bool stress = false;
  const PackingSettings* settings = &kDefaultPacking;
};

// Says whether to measure a large collection quickly, from a few of its parts, or by reading them all.
enum class Sizing : uint8_t { kSampled, kExact };

// Holds what all tables and values share: the arena, the codec, the shapes of entries and the queue of things to free.
struct Storage {
  explicit Storage(const StorageOptions& chosen)
      : options(chosen),
        arena(chosen.stress),
        codec(chosen.stress, *chosen.settings),
        shapes(chosen.stress),
        disposal(arena) {}

  const PackingSettings& settings() const { return *options.settings; }
  HashedKey hash(Bytes key) const {
    const HashedKey* ahead = hashed_ahead;
    const bool is_known = ahead != nullptr && ahead->text.data() == key.data() && ahead->text.size() == key.size();
    return is_known ? *ahead : HashedKey(key, options.secret);
  }

  // Returns the cell's payload, which is a value's packed bytes, lead first. A payload lies in its cell if it fits, and
  // otherwise in a block of its own. The view is good for as long as `cell`, or a view of that block, is.
  Bytes payload(Bytes cell) const { return is_in_block(cell) ? arena.view(block_of(cell)) : cell; }

  // Returns the start of the cell's payload, for changes that keep its size.
  char* edit_payload(Cell& cell) { return is_in_block(cell.view()) ? arena.edit(block_of(cell.view())) : cell.data(); }

  // Replaces the cell's payload, and allocates or frees its block as needed. `cell` must be empty or hold a payload,
  // and `bytes` must not be part of that payload. If `bytes` is empty, the cell is left empty.
  void set_payload(Cell& cell, Bytes bytes) {
    const bool had_block = is_in_block(cell.view());
    if (bytes.size() <= Cell::kCapacity) {
      if (had_block) arena.free(block_of(cell.view()));
      cell.assign(bytes);
    } else if (had_block) {
      arena.assign(block_of(cell.view()), bytes);
    } else {
      cell.assign_reference(lead::kBlock, arena.allocate(bytes));
    }
  }

  // Replaces the `removed` bytes at `offset` in the payload with `bytes`, which must not be part of the payload.
  void splice_payload(Cell& cell, size_t offset, size_t removed, Bytes bytes) {
    const Bytes old = payload(cell.view());
    if (is_in_block(cell.view()) && old.size() - removed + bytes.size() > Cell::kCapacity) {
      arena.splice(block_of(cell.view()), offset, removed, bytes);
      return;
    }
    Scratch spliced;
    spliced.append(old.substr(0, offset));
    spliced.append(bytes);
    spliced.append(old.substr(offset + removed));
    set_payload(cell, spliced.view());
  }

  // Returns the memory that a payload takes outside its cell.
  size_t payload_footprint(Bytes cell) const { return is_in_block(cell) ? arena.footprint(block_of(cell)) : 0; }

  static bool is_in_block(Bytes cell) { return !cell.empty() && lead::of(cell) == lead::kBlock; }
  static BlockId block_of(Bytes cell) { return load<BlockId>(cell.data() + 1); }

  const StorageOptions options;
  Arena arena;
  Codec codec;
  EntryShapes shapes;
  Disposal disposal;
  // This is a word of the running request that has been hashed and prefetched already, or null.
  const HashedKey* hashed_ahead = nullptr;
  // Hashes act as if they lacked the fields whose deadlines are before this time. It is normally 0. It is set while a
  // command reads a hash that still has expired fields, either because they must stay or because there are too many to
  // remove at once.
  int64_t fields_hidden_before_ms = 0;
  // A table takes a new number from this whenever it gains or loses a page.
  uint64_t last_arrangement = 0;
  // Some of a stream's state fits only in the dump format of Redis 8.8, and this tracks whether any exists. A released
  // entry is a pending entry that no consumer owns. An idempotent id is one that a writer gives XADD to avoid
  // duplicates.
  struct {
    size_t lasting = 0;    // The count of released entries, and of streams with their own idempotence settings.
    int64_t until_ms = 0;  // When the last idempotent id will be forgotten.
  } newer_stream_state;
};

}  // namespace sardine
