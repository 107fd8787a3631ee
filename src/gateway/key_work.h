#pragma once

#include "gateway/operation.h"
#include "pack/access.h"

namespace sardine::gateway {

// Links the operations on one key, in the order that they are applied.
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

// Holds what one step of a BatchExecutor does with one key. A step is one batch of reads from the backend, and then one
// of writes.
struct KeyWork {
  // Prepares this object for use with another key. The access keeps its memory.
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

  // Returns whether what has been read shows that the operation needs a job of its own.
  bool is_beyond_lanes(const Operation& operation) const {
    return access.is_plain ||
           (access.item.kind == pack::Item::Kind::kLongText && !operation.plan->ignores_text(operation.words));
  }

  // Adds an operation to `operations`, and notes what kind of command it is.
  void append(Operation& operation) {
    // A large row is a hash whose fields stay in the backend. If it loses its last field it loses its TTL too, so
    // nothing may follow an HDEL that could empty it.
    access.fewest_fields = deleted_fields + 1;
    operations.append(operation);
    has_hash_write = has_hash_write || (operation.is_for_hashes && operation.plan->command->has(kWrite));
    has_other_than_hash = has_other_than_hash || !operation.is_for_hashes;
    if (operation.plan->deletes_fields) deleted_fields += operation.words.size() - 2;
  }

  pack::Access access;
  // These reads follow no pending write from their own clients, so they are answered from what the step reads, whatever
  // becomes of the other operations.
  OperationList early_reads;
  // These are the key's other operations, whose replies may depend on the step's write.
  OperationList operations;
  // This is the last pipeline that planned an operation on the key. The pointer is only compared.
  const void* last_pipeline = nullptr;
  // This is true if the step reads the key from the backend.
  bool is_read = false;
  // If this is true, the key is taken to be absent without a read, and the write's guard finds out if it is not.
  bool is_guess = false;
  // If this is true, the backend must confirm that the key still holds what was read, even if the operations leave it
  // unchanged. That keeps the pipeline's order.
  bool needs_check = false;
  // These say what kinds of command the operations are, and how many fields they name in HDELs.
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
