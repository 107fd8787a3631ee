#pragma once

#include <functional>
#include <list>

#include "base/bytes.h"
#include "base/clock.h"

namespace sardine {

// Shares slices of time among background tasks. The tasks take turns, one step each, so none can starve another.
class Scheduler {
 public:
  struct Task {
    Bytes name;
    // Does some tens of microseconds of work, and returns whether it found any to do.
    std::function<bool()> step;
    // A task that has found no work is normally not asked again in the same slice. If this is set, it is asked again
    // whenever another task has done some work.
    bool cleans_up = false;
  };

  explicit Scheduler(Clock& clock) : clock_(clock) {}

  // Names must be unique. A step must not add or remove tasks.
  void add(Task task);
  void remove(Bytes name);
  bool has(Bytes name) const;

  // Runs steps until no task has work, or the steady clock reaches `end_us`. Returns true in the second case. The next
  // call goes on with the task whose turn had come.
  bool run_until(int64_t end_us);

 private:
  struct Entry {
    Task task;
    bool is_idle = false;  // Its last step in this slice found no work.
  };

  Clock& clock_;
  std::list<Entry> queue_;  // The task whose turn is next is first.
};

}  // namespace sardine
