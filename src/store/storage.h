#pragma once

#include "codec/codec.h"
#include "store/arena.h"
#include "store/cell.h"
#include "store/disposal.h"
#include "store/hashed_key.h"

namespace sardine {

struct StorageOptions {
  HashSecret secret{};
  // Deadlines up to two years past this take less room.
  int64_t start_ms = 0;
  // For tests: tiny pages, eager learning and a restless arena, so that rare paths are taken all the time.
  bool stress = false;
  const PackingSettings* settings = &kDefaultPacking;
};

// How to measure a large collection: quickly, from a few of its parts, or by reading them all.
enum class Sizing : uint8_t { kSampled, kExact };

// What every table and value shares.
struct Storage {
  explicit Storage(const StorageOptions& chosen)
      : options(chosen), arena(chosen.stress), codec(chosen.stress, *chosen.settings), disposal(arena) {}

  const PackingSettings& settings() const { return *options.settings; }
  HashedKey hash(Bytes key) const { return {key, options.secret}; }

  // A payload is a value's packed bytes, lead first. It lies in its cell when it fits, or else in a block of its own.
  Bytes payload(Bytes cell) const { return is_in_block(cell) ? arena.view(block_of(cell)) : cell; }

  // `cell` is empty or holds a payload, and `bytes` is not part of that. No bytes leave the cell empty.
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

  // Replaces `removed` bytes of the payload at `offset`. `bytes` is not part of the payload.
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

  // The memory that a payload takes outside its cell.
  size_t payload_footprint(Bytes cell) const { return is_in_block(cell) ? arena.footprint(block_of(cell)) : 0; }

  static bool is_in_block(Bytes cell) { return !cell.empty() && lead::of(cell) == lead::kBlock; }
  static BlockId block_of(Bytes cell) { return load<BlockId>(cell.data() + 1); }

  const StorageOptions options;
  Arena arena;
  Codec codec;
  Disposal disposal;
  // Hashes act as if they lacked the fields whose deadlines are before this. It is 0 except while a command reads a
  // hash whose dead fields must stay, or are too many to remove at once.
  int64_t fields_hidden_before_ms = 0;
  // How many pages any table has given up. While it stays the same, an id that named a page still does.
  uint64_t freed_pages = 0;
  // What streams hold that only the dumps of Redis 8.8 have a place for.
  struct {
    size_t lasting = 0;    // Released entries, and streams with settings of their own.
    int64_t until_ms = 0;  // When the last idempotent id will be forgotten.
  } newer_stream_state;
};

}  // namespace sardine
