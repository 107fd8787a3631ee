#pragma once

#include <set>

#include "bus/messenger.h"

namespace sardine::bus {

// Plays this node's parts in replacing a primary: as a candidate, as a voter, and as a primary that is asked to step
// down.
class Failover {
 public:
  // These are the forms of CLUSTER FAILOVER. The first waits until the primary has paused and this node has all its
  // writes. kForce goes straight to the vote, and kTakeover skips that too.
  enum class Mode : uint8_t { kOrderly, kForce, kTakeover };

  Failover(Context& context, Messenger& messenger) : context_(context), messenger_(messenger) {}

  // This node must be a replica.
  void begin_manual(Mode mode);
  // Does whatever is due. It may make this node a primary.
  void advance();
  // Ends any election, manual failover or pause. Call it when this node's role or primary changes.
  void reset();

  // Takes what concerns a failover from any message of a known node.
  void on_message(const Node& sender, const Message& message);

 private:
  struct Election {
    int64_t start_ms;
    size_t rank;         // This is how many siblings have more data. Each delays the start.
    uint64_t epoch = 0;  // It is 0 until votes have been requested.
    std::set<NodeId> votes;
  };
  struct Manual {
    int64_t end_ms;
    bool may_start;
    std::optional<uint64_t> final_offset;  // The paused primary has written up to here.
  };

  void advance_manual();
  void advance_election();
  // Returns whether this replica should stand for election unasked.
  bool should_stand();
  void schedule_election();
  size_t rank() const;
  void take_over();

  void consider_vote(const Node& candidate, const Message& request);
  // Returns why the candidate gets no vote, or an empty view.
  Bytes reason_to_deny(const Node& candidate, const Message& request) const;
  void pause_for(const Node& replica);
  void end_pause();

  Context& context_;
  Messenger& messenger_;
  std::optional<Election> election_;
  std::optional<Manual> manual_;
  int64_t pause_end_ms_ = 0;
  bool has_logged_abstention_ = false;
};

}  // namespace sardine::bus
