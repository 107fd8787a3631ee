#include "keyspace/upkeep/scheduler.h"

#include <algorithm>

namespace sardine {

void Scheduler::add(Task task) {
  assert(!has(task.name));
  queue_.push_back({std::move(task)});
}

void Scheduler::remove(Bytes name) {
  queue_.remove_if([&](const Entry& entry) { return entry.task.name == name; });
}

bool Scheduler::has(Bytes name) const {
  return std::ranges::any_of(queue_, [&](const Entry& entry) { return entry.task.name == name; });
}

bool Scheduler::run_until(int64_t end_us) {
  for (Entry& entry : queue_) entry.is_idle = false;
  while (!std::ranges::all_of(queue_, &Entry::is_idle)) {
    Entry& current = queue_.front();
    queue_.splice(queue_.end(), queue_, queue_.begin());
    if (current.is_idle) continue;
    current.is_idle = !current.task.step();
    if (current.is_idle) continue;
    if (clock_.steady_us() >= end_us) return true;
    for (Entry& entry : queue_) {
      if (entry.task.cleans_up) entry.is_idle = false;
    }
  }
  return false;
}

}  // namespace sardine
