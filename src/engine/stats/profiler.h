#pragma once

#include "base/clock.h"
#include "base/ticks.h"
#include "config/settings.h"
#include "engine/stats/histogram.h"
#include "engine/stats/latency_events.h"
#include "engine/stats/slow_log.h"

namespace sardine {

// Counts and times the calls of one command.
struct CommandStats {
  uint64_t calls = 0;
  uint64_t rejected_calls = 0;
  uint64_t failed_calls = 0;
  int64_t total_ns = 0;
  Histogram durations_ns;
};

// Counts and times the cycles of the event loop. A cycle lasts from the loop's first work until it waits again.
struct LoopStats {
  uint64_t cycles = 0;
  int64_t total_ns = 0;
  int64_t command_ns = 0;
  int64_t housekeeping_ns = 0;
  int64_t log_ns = 0;  // This is the time spent on the append-only file and snapshots.
  int64_t longest_cycle_ns = 0;
  uint64_t most_commands_in_a_cycle = 0;
  // These two are averages over about the last second.
  int64_t recent_cycles_per_second = 0;
  int64_t recent_cycle_ns = 0;
};

// Measures where the time goes, for INFO's figures on commands and the event loop, and for SLOWLOG and LATENCY.
//
// A "reading" is a value of the tick counter. Taking one would add several percent to a pipelined GET. So the reading
// that ends one command also begins the next, and a series of small calls of one fast command has a single reading, at
// its end.
class Profiler {
 public:
  Profiler(const Settings& settings, Clock& clock, size_t command_count);

  void apply_settings();
  void reset_stats();

  // Takes a reading, and returns it.
  int64_t read() {
    ns_since(last_reading_);  // The call is made for its side effects, so its result is not needed.
    return last_reading_;
  }
  int64_t last_reading() const { return last_reading_; }
  // Takes a reading, and returns the nanoseconds since the given one. Calls that defer_call() has put off ran in that
  // time too. Each of them is now counted with an estimated share of it, and only the time that is left is returned.
  int64_t ns_since(int64_t reading) {
    last_reading_ = read_ticks();
    const int64_t ns = scale_.ns_between(reading, last_reading_);
    return calls_put_off_ == 0 ? ns : share_out(ns);
  }

  // Tells the profiler whether the request that is about to run is followed by another with the same command.
  void expect_repeat(bool repeats) { may_put_off_ = repeats && slow_ns_ >= kMinSlowNsToPutOff; }
  // Returns whether defer_call() may be used for the running request.
  bool may_defer_call() const { return may_put_off_; }
  // Puts off counting a call until the next reading. Use it in place of a reading and count_call(), for a call that
  // succeeded and had no reason to be slow.
  void defer_call(size_t command_id) {
    put_off_command_id_ = command_id;
    ++calls_put_off_;
  }

  // Takes and returns a reading, and begins a cycle if the event loop has just woken.
  int64_t begin_work() {
    read();
    if (cycle_start_ == 0) cycle_start_ = last_reading_;
    return last_reading_;
  }
  // Ends the cycle. Call it when the event loop is about to wait.
  void end_cycle();
  // Counts the time since this reading as work on the append-only file and snapshots.
  void note_log_time(int64_t reading);

  // Counts `times` calls that took `ns` each. `outermost` is false for a command that ran inside another.
  void count_call(size_t command_id, int64_t ns, bool failed, bool outermost, uint64_t times = 1) {
    const int64_t total_ns = ns * static_cast<int64_t>(times);
    CommandStats& stats = commands_[command_id];
    stats.calls += times;
    stats.failed_calls += failed ? 1 : 0;
    stats.total_ns += total_ns;
    if (settings_.latency_tracking) stats.durations_ns.add(static_cast<uint64_t>(ns), times);
    loop_.command_ns += outermost ? total_ns : 0;
    commands_in_cycle_ += times;
  }
  void count_rejection(size_t command_id) { ++commands_[command_id].rejected_calls; }

  // Returns whether SLOWLOG or LATENCY may want a command that took this long.
  bool is_slow(int64_t ns) const { return ns >= slow_ns_; }
  // Adds the call to SLOWLOG and to LATENCY, if it reaches their thresholds.
  void note_slow_call(const Session& session, const Command& command, Words request, int64_t ns);
  // Adds a sample to LATENCY, if it reaches latency-monitor-threshold.
  void note_stall(Bytes event, int64_t ns);

  const CommandStats& command(size_t id) const { return commands_[id]; }
  LoopStats& loop() { return loop_; }
  SlowLog& slow_log() { return slow_log_; }
  LatencyEvents& latency_events() { return latency_events_; }

 private:
  // With `slow_ns_` below this, every call is timed separately.
  static constexpr int64_t kMinSlowNsToPutOff = 100'000;

  // Counts each call that was put off with a share of `ns`, and returns the time that is left.
  int64_t share_out(int64_t ns);
  // Works out the recent averages in `loop_` over the period that has just lasted `ns`, and starts the next period.
  void close_period(int64_t ns);

  const Settings& settings_;
  Clock& clock_;
  TickScale scale_;
  int64_t last_reading_ = read_ticks();
  int64_t slow_ns_ = 0;  // This is the lower of the thresholds of SLOWLOG and LATENCY.
  bool may_put_off_ = false;
  uint64_t calls_put_off_ = 0;
  size_t put_off_command_id_ = 0;
  std::vector<CommandStats> commands_;
  LoopStats loop_;
  int64_t cycle_start_ = 0;  // It is 0 while the loop waits.
  uint64_t commands_in_cycle_ = 0;
  int64_t period_start_ = last_reading_;
  LoopStats loop_at_period_start_;
  SlowLog slow_log_;
  LatencyEvents latency_events_;
};

}  // namespace sardine
