#pragma once

#include <functional>

#include "engine/memory_limit.h"
#include "engine/recoder.h"

namespace sardine {

// Runs the work that no command waits for, in short slices between commands: expiry, eviction, freeing, recoding,
// snapshots and giving memory back.
class Housekeeper {
 public:
  static constexpr int kTicksPerSecond = 10;
  static constexpr int64_t kSliceUs = 500;

  // `run_errand` does a step of the oldest errand, and returns whether there are more to do.
  Housekeeper(DatabaseContext& context, std::deque<Database>& databases, MemoryLimit& memory, Clock& clock,
              std::function<bool()> run_errand)
      : context_(context),
        databases_(databases),
        memory_(memory),
        clock_(clock),
        run_errand_(std::move(run_errand)),
        recoder_(context, databases) {}

  // Call about ten times a second, and again soon for as long as it returns true.
  bool run_slice();

  // While data loads, nothing expires or is evicted.
  void set_loading(bool loading) { loading_ = loading; }
  // `step` does a little of a snapshot, and returns whether there is more to do now. An empty one ends that.
  void set_snapshot(std::function<bool()> step) { step_snapshot_ = std::move(step); }
  // Whether there is work to do, and commands have had three times a slice since the last.
  bool is_overdue() const {
    return (has_work_ || step_snapshot_) && clock_.steady_us() >= last_slice_us_ + 4 * kSliceUs;
  }
  size_t recode_pending() const { return recoder_.pending(); }

 private:
  bool take_turns(int64_t start_us);
  void tick();
  bool do_chores(int64_t end_us);
  bool expire();
  bool age_stamps();
  bool compact();
  void finish_round();
  bool trim();

  DatabaseContext& context_;
  std::deque<Database>& databases_;
  MemoryLimit& memory_;
  Clock& clock_;
  std::function<bool()> run_errand_;
  Recoder recoder_;
  std::function<bool()> step_snapshot_;
  bool has_work_ = false;
  int64_t last_slice_us_ = 0;
  size_t next_chore_ = 0;
  // How far the sweep over the stamps has come. It is over when the database is past the last.
  size_t aging_database_ = SIZE_MAX;
  uint64_t aging_cursor_ = 0;

  bool loading_ = false;
  size_t expiring_database_ = 0;
  uint64_t changes_at_last_round_ = 0;
  uint64_t input_bytes_at_last_round_ = 0;
  size_t arena_bytes_at_last_tick_ = 0;
  size_t ticks_shrinking_ = 0;
  uint64_t rounds_ = 0;
  bool is_trim_due_ = false;
  uint64_t calm_rounds_ = 0;
  int64_t next_tick_us_ = 0;
};

}  // namespace sardine
