#pragma once

#include "gateway/agenda.h"

namespace sardine::gateway {

// Gives the lanes as many of a client's next operations as may run at the same time. Those are operations for one lane,
// which keeps their order, or on a Cluster any reads.
class Stage {
 public:
  explicit Stage(bool keeps_order) : keeps_order_(keeps_order) {}

  // Returns whether what comes next for this request is for a JobRunner, and not for the lanes.
  static bool needs_fiber(Agenda& agenda, const Request& request);
  // Submits operations from the front of the agenda, which must not need a fiber. Returns how many times
  // the listener will be called.
  size_t start(Agenda& agenda, Lane::Listener& listener);
  // Call this once all those calls have come.
  void finish(Agenda& agenda);

 private:
  struct Entry {
    Lane* lane;
    Operation* operation;
    const Request* request;
  };

  // Fills `entries_`, and returns whether they have more than one lane.
  bool choose(Agenda& agenda);

  bool keeps_order_;
  // This limits the requests of the next stage. It is small after a diversion, since what follows that is run again.
  size_t most_requests_ = SIZE_MAX;
  std::vector<Entry> entries_;
  // A lane takes operations that lie side by side. If the agenda's do not, they are copied to here, and back at the
  // end.
  std::vector<Operation> copies_;
  std::span<Operation> submitted_;
};

}  // namespace sardine::gateway
