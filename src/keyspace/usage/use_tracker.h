#pragma once

#include "keyspace/usage/frequency_stamps.h"
#include "keyspace/usage/recency_stamps.h"
#include "keyspace/usage/recent_uses.h"

namespace sardine {

// Tracks how keys are used, for eviction and OBJECT. Unless the mode is off, each key that is used gets a stamp of one
// byte. A key without one has the stamp 0, which is the coldest.
class UseTracker {
 public:
  enum class Mode : uint8_t { kOff, kRecency, kFrequency };

  Mode mode() const { return mode_; }
  void set_mode(Mode mode) {
    if (mode == mode_) return;
    if (mode == Mode::kRecency && has_stamped_) recency.forget_all();
    mode_ = mode;
    stamps_every_use = mode == Mode::kRecency && !has_been_used;
  }

  // Returns the new stamp for a key that has just been used. `key_count` is about how many keys there are.
  uint8_t after_use(uint8_t stamp, size_t key_count, int64_t now_ms) {
    has_stamped_ = true;
    return mode_ == Mode::kFrequency ? frequency.after_use(stamp) : recency.after_use(stamp, key_count, now_ms);
  }

  // Returns how good a key with this stamp is to evict. Higher is better.
  unsigned coldness(uint8_t stamp) const {
    return mode_ == Mode::kFrequency ? FrequencyStamps::kMaxCount - frequency.count_of(stamp) : recency.coldness(stamp);
  }

  // Returns whether a sweep is due. A sweep replaces the stamp of every key with its entry in renaming().
  bool wants_sweep() const {
    return mode_ == Mode::kFrequency ? frequency.wants_sweep() : mode_ == Mode::kRecency && recency.wants_sweep();
  }
  void begin_sweep() {
    frequency.begin_sweep();
    recency.begin_sweep();
    may_have_missed_keys = false;
  }
  RecencyStamps::Renaming renaming() const {
    return mode_ == Mode::kFrequency ? frequency.renaming() : recency.renaming();
  }
  void end_sweep() {
    if (!may_have_missed_keys) recency.end_sweep();
  }

  FrequencyStamps frequency;
  RecencyStamps recency;
  RecentUses recent;
  // A key that has not been used since it was loaded counts as idle from then.
  int64_t loaded_ms = 0;
  bool has_been_used = false;  // Some key has been used or created.
  // While this is true, a key with no stamp is sure not to have been used since it was loaded.
  bool stamps_every_use = false;
  // Databases have been swapped since the sweep began.
  bool may_have_missed_keys = false;

 private:
  Mode mode_ = Mode::kOff;
  bool has_stamped_ = false;  // after_use() has been called, so keys may have stamps.
};

}  // namespace sardine
