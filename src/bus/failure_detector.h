#pragma once

#include "bus/messenger.h"

namespace sardine::bus {

// Judges which nodes have failed, and whether this node may serve keys.
class FailureDetector {
 public:
  FailureDetector(Context& context, Messenger& messenger)
      : context_(context), messenger_(messenger), started_ms_(context.now_ms()) {}

  // Suspects the node if it has been silent for too long.
  void check(Node& node);
  // The node has answered a ping.
  void note_answer(Node& node);
  // Takes note of whether the reporter suspects the node.
  void note_opinion(const Node& reporter, Node& node, bool suspects);
  // Most voters have agreed that the node has failed.
  void mark_failed(Node& node);
  // Returns how many other primaries have lately said that they suspect the node.
  size_t count_reports(Node& node) const;

  // Sets Context::is_cluster_up.
  void judge_cluster();

 private:
  void fail_if_agreed(Node& node);
  // Returns why this node must not serve keys, or an empty view.
  Bytes reason_to_be_down();

  Context& context_;
  Messenger& messenger_;
  int64_t started_ms_;
  int64_t in_minority_ms_ = 0;  // This is when most voters were last out of reach.
};

}  // namespace sardine::bus
