#pragma once

#include "gateway/operation.h"
#include "pack/access.h"

namespace sardine::gateway {

// Operations on one key, in the order that they are applied.
struct OperationList {
  void append(Operation& operation) {
    operation.next_on_key = nullptr;
    if (first == nullptr) {
      first = &operation;
    } else {
      last->next_on_key = &operation;
    }
    last = &operation;
  }

  Operation* first = nullptr;
  Operation* last = nullptr;
};

// What one step of a BatchExecutor does with one key.
struct KeyWork {
  // For use with another key. The access keeps its memory.
  void reset(Bytes key) {
    access.reset(key);
    early_reads = {};
    operations = {};
    last_pipeline = nullptr;
    is_read = is_guess = needs_check = has_hash_write = has_other_than_hash = false;
    deleted_fields = 0;
    leader = group_tail = this;
    next_in_group = nullptr;
    group_size = 1;
  }

  void append(Operation& operation) {
    // A large row that loses its last field loses its TTL too, so nothing may follow an HDEL that could empty it.
    access.fewest_fields = deleted_fields + 1;
    operations.append(operation);
    has_hash_write = has_hash_write || (operation.is_for_hashes && operation.writes());
    has_other_than_hash = has_other_than_hash || !operation.is_for_hashes;
    if (operation.command->name == "hdel") deleted_fields += operation.words.size() - 2;
  }

  pack::Access access;
  // These follow no write of their own clients', so they are answered from what is read, whatever becomes of the rest.
  OperationList early_reads;
  OperationList operations;
  // Which pipeline last planned an operation on it, only to compare.
  const void* last_pipeline = nullptr;
  bool is_read = false;
  // The key is taken to be absent without a read, and the guard finds out if it is not.
  bool is_guess = false;
  // Even if nothing changes, the backend must confirm that the key still holds what was read, for the order's sake.
  bool needs_check = false;
  // What kinds of command the operations are, and how many fields they name in HDELs.
  bool has_hash_write = false;
  bool has_other_than_hash = false;
  size_t deleted_fields = 0;

  // The keys that are written together are a list that starts at their leader, which also keeps the tail and the size.
  KeyWork* leader = nullptr;
  KeyWork* next_in_group = nullptr;
  KeyWork* group_tail = nullptr;
  size_t group_size = 1;
};

}  // namespace sardine::gateway
