#pragma once

#include "base/clock.h"

namespace sardine {

// Gives the time as a command sees it. The time stands still from its first reading until advance(), so that no key
// expires halfway through a command or a transaction. Most commands never ask for the time, and then the real clock is
// not read.
class FrozenClock {
 public:
  explicit FrozenClock(Clock& clock) : clock_(&clock), unix_us_(clock.unix_us()) {}

  int64_t unix_us() {
    if (!frozen_) unix_us_ = clock_->unix_us();
    frozen_ = true;
    return unix_us_;
  }
  int64_t unix_ms() { return unix_us() / 1000; }

  // Returns the time to compare deadlines with. It is 0 during a replay of the log or of a primary's stream, so that
  // nothing expires: the effects themselves include the removal of expired keys.
  int64_t expiry_ms() { return replaying_ ? 0 : unix_ms(); }
  bool is_replaying() const { return replaying_; }
  void set_replaying(bool replaying) { replaying_ = replaying; }

  // Returns the latest reading without taking a new one, for statistics. Housekeeping takes one ten times a second.
  int64_t recent_ms() const { return unix_us_ / 1000; }

  // Lets the next reading come from the real clock.
  void advance() { frozen_ = false; }

 private:
  Clock* clock_;
  int64_t unix_us_;
  bool frozen_ = false;
  bool replaying_ = false;
};

}  // namespace sardine
