#pragma once

#include "keyspace/upkeep/background_compressor.h"
#include "keyspace/upkeep/memory_limit.h"
#include "keyspace/upkeep/recoder.h"
#include "keyspace/upkeep/scheduler.h"
#include "keyspace/upkeep/stamp_sweeper.h"

namespace sardine {

// Runs the background work of a keyspace in short slices between commands. It starts with the tasks that every keyspace
// needs: freeing, compaction, expiry, eviction, compression, recoding and sweeping stamps. Other layers add theirs to
// scheduler().
//
// A round is a series of slices. It ends when no task has any work left.
class Housekeeper {
 public:
  static constexpr int kTicksPerSecond = 10;
  static constexpr int64_t kSliceUs = 500;

  Housekeeper(DatabaseContext& context, std::deque<Database>& databases, MemoryLimit& memory, Clock& clock);
  Housekeeper(const Housekeeper&) = delete;
  Housekeeper& operator=(const Housekeeper&) = delete;

  Scheduler& scheduler() { return scheduler_; }
  BackgroundCompressor& compressor() { return compressor_; }

  // Runs one slice, and returns whether work remains. Call it about ten times a second, and again soon after it has
  // returned true.
  bool run_slice();
  // Returns whether a slice is due. That is so if work is waiting, and commands have run for the length of three slices
  // since the last slice.
  bool is_overdue() const {
    return (has_work_ || context_.storage.arena.is_frozen() || compressor_.is_due()) &&
           clock_.steady_us() >= last_slice_us_ + kOverdueAfterUs;
  }

  // While data is loading, no key expires or is evicted.
  void set_loading(bool loading) { is_loading_ = loading; }
  // Reports bytes that were received from a client. Memory is given back to the OS when these stop coming.
  void note_input(size_t bytes) { input_bytes_in_round_ += bytes; }
  // Returns about how many keys are still to be sampled or recoded.
  size_t recode_pending() const { return recoder_.pending() + compressor_.pending(); }

 private:
  // This is counted from the start of the last slice.
  static constexpr int64_t kOverdueAfterUs = 4 * kSliceUs;

  // Runs the tasks for the slice that began at `start_us`, and returns whether work remains.
  bool run_tasks(int64_t start_us);
  // Does the work that is due about ten times a second, such as measuring memory and counting keys.
  void tick();
  // Each of these does one step of its task, and returns whether there was anything to do.
  bool expire_some();
  bool compact_some();
  bool recode_some();
  // Counts the round, and decides whether a trim is due.
  void finish_round();

  DatabaseContext& context_;
  std::deque<Database>& databases_;
  MemoryLimit& memory_;
  Clock& clock_;
  Scheduler scheduler_;
  Recoder recoder_;
  BackgroundCompressor compressor_;
  StampSweeper stamp_sweeper_;

  bool is_loading_ = false;
  bool has_work_ = false;
  bool is_trim_due_ = false;  // The next slice is a trim, which gives unused memory back to the OS.
  int64_t last_slice_us_ = 0;
  int64_t next_tick_us_ = 0;
  int64_t recoding_unhindered_us_ = 0;  // This is when recoding last had no reason to wait for compression.
  size_t expiring_database_ = 0;
  size_t arena_bytes_at_last_tick_ = 0;
  size_t ticks_shrinking_ = 0;  // This counts the ticks in a row at which the arena had shrunk.
  uint64_t changes_at_last_round_ = 0;
  uint64_t input_bytes_in_round_ = 0;
  uint64_t rounds_ = 0;
  // This counts the rounds in a row with little input and no loading, compaction or codec work.
  uint64_t calm_rounds_ = 0;
};

}  // namespace sardine
