#pragma once

#include "base/function_ref.h"
#include "client/client.h"
#include "pack/tree/tree.h"

namespace sardine::pack {

// Traverses the leaves of the default layout's trees in order, along with the runs that they point to (see tree.h).
// Entries move only from a leaf to its children or to a run, so a scan finds every entry that exists throughout the
// scan.
class TreeScan {
 public:
  // Names the next node to visit. It converts to and from a SCAN cursor, in which 0 is both the start and the end.
  struct Position {
    static Position of(uint64_t cursor) { return {cursor % kTags, cursor / kTags + 1}; }
    uint64_t cursor() const { return tag == kTags ? 0 : (node - 1) * kTags + tag; }

    size_t tag = 0;
    NodeId node = kRoot;
  };
  // Receives a key's tag, its field and the first part of its record. The views are good only during the call. For a
  // pointer whose run has gone, it receives one of the run's fields and no record.
  using Visitor = FunctionRef<void(size_t tag, Bytes field, Bytes head)>;

  TreeScan(client::Client& client, Tree& tree) : client_(client), tree_(tree) {}

  // Visits leaves that hold about `count` entries in all, stopping before `end_tag`, and returns the position at which
  // to go on. Throws Error if the backend fails.
  Position step(Position from, size_t end_tag, size_t count, client::Client::RetryPolicy retry_policy, Visitor visit);

 private:
  // Returns the next leaves that are not empty, up to about `count` entries in all, and moves `next` past them. It
  // stops before `end_tag`. It also stops at a node that has been split, and then leaves `next` at that node's first
  // child.
  std::vector<Position> choose_leaves(Position& next, size_t end_tag, size_t count,
                                      client::Client::RetryPolicy retry_policy);

  client::Client& client_;
  Tree& tree_;
  // These hold the requests that read the leaves, and those that read the runs.
  client::Batch leaves_;
  client::Batch runs_;
};

}  // namespace sardine::pack
