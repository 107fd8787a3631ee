#pragma once

#include "engine/frequency_stamps.h"
#include "engine/recency_stamps.h"
#include "engine/recent_uses.h"

namespace sardine {

// Knows what eviction and OBJECT need of how keys are used. Unless the mode is off, each key that is used gets a stamp
// of one byte. A key without one has the stamp 0, and is as cold as can be.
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

  uint8_t after_use(uint8_t stamp, size_t key_count, int64_t now_ms) {
    has_stamped_ = true;
    return mode_ == Mode::kFrequency ? frequency.after_use(stamp) : recency.after_use(stamp, key_count, now_ms);
  }

  // The higher, the better to evict.
  unsigned coldness(uint8_t stamp) const {
    return mode_ == Mode::kFrequency ? FrequencyStamps::kMaxCount - frequency.count_of(stamp) : recency.coldness(stamp);
  }

  // A sweep puts the stamp of every key through renaming().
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
  bool has_been_used = false;
  // Whether a key with no stamp is sure to be one of those.
  bool stamps_every_use = false;
  // Databases have been swapped since the sweep began.
  bool may_have_missed_keys = false;

 private:
  Mode mode_ = Mode::kOff;
  bool has_stamped_ = false;
};

}  // namespace sardine
