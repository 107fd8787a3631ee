#include "engine/stats/profiler.h"

namespace sardine {
namespace {

constexpr int64_t kNsPerUs = 1000;
constexpr int64_t kNsPerMs = 1'000'000;
constexpr int64_t kNsPerSecond = 1'000'000'000;

int64_t threshold_ns(bool is_on, int64_t threshold, int64_t ns_per_unit) {
  return is_on && threshold < INT64_MAX / ns_per_unit ? threshold * ns_per_unit : INT64_MAX;
}

int64_t slow_log_threshold_ns(const Settings& settings) {
  return threshold_ns(settings.slowlog_log_slower_than >= 0, settings.slowlog_log_slower_than, kNsPerUs);
}

int64_t stall_threshold_ns(const Settings& settings) {
  return threshold_ns(settings.latency_monitor_threshold > 0, settings.latency_monitor_threshold, kNsPerMs);
}

}  // namespace

Profiler::Profiler(const Settings& settings, Clock& clock, size_t command_count)
    : settings_(settings), clock_(clock), commands_(command_count) {
  apply_settings();
}

void Profiler::apply_settings() {
  slow_ns_ = std::min(slow_log_threshold_ns(settings_), stall_threshold_ns(settings_));
}

void Profiler::reset_stats() {
  commands_ = std::vector<CommandStats>(commands_.size());
  loop_ = loop_at_period_start_ = {};
  period_start_ = last_reading_;
}

// Gives each call that was put off a share of `ns`, and returns the rest. The shares are capped, because the call that
// ends the series may be a large one and should get the excess.
int64_t Profiler::share_out(int64_t ns) {
  constexpr int64_t kMaxShareNs = 2 * kNsPerUs;
  const auto calls = static_cast<int64_t>(calls_put_off_);
  const int64_t share = std::min(ns / (calls + 1), kMaxShareNs);
  count_call(put_off_command_id_, share, /*failed=*/false, /*outermost=*/true, calls_put_off_);
  calls_put_off_ = 0;
  return ns - share * calls;
}

void Profiler::end_cycle() {
  const int64_t now = read();
  const int64_t ns = cycle_start_ == 0 ? 0 : scale_.ns_between(cycle_start_, now);
  cycle_start_ = 0;
  ++loop_.cycles;
  loop_.total_ns += ns;
  loop_.longest_cycle_ns = std::max(loop_.longest_cycle_ns, ns);
  loop_.most_commands_in_a_cycle = std::max(loop_.most_commands_in_a_cycle, commands_in_cycle_);
  commands_in_cycle_ = 0;
  if (const int64_t period_ns = scale_.ns_between(period_start_, now); period_ns >= kNsPerSecond) {
    close_period(period_ns);
  }
}

void Profiler::note_log_time(int64_t reading) {
  const int64_t ns = ns_since(reading);
  loop_.log_ns += ns;
  note_stall("aof-write", ns);
}

void Profiler::close_period(int64_t ns) {
  const auto cycles = static_cast<int64_t>(loop_.cycles - loop_at_period_start_.cycles);
  loop_.recent_cycles_per_second = cycles * kNsPerSecond / ns;
  loop_.recent_cycle_ns = (loop_.total_ns - loop_at_period_start_.total_ns) / cycles;
  loop_at_period_start_ = loop_;
  period_start_ = last_reading_;
  scale_.refine();
}

void Profiler::note_slow_call(const Session& session, const Command& command, Words request, int64_t ns) {
  note_stall(command.has(kFast) ? "fast-command" : "command", ns);
  if (ns >= slow_log_threshold_ns(settings_) && !command.has(kSkipSlowlog)) {
    slow_log_.add(session.client(), command, request, clock_.unix_us() / kSecondUs, ns / kNsPerUs);
    slow_log_.keep_newest(static_cast<size_t>(settings_.slowlog_max_len));
  }
  read();
}

void Profiler::note_stall(Bytes event, int64_t ns) {
  if (ns < stall_threshold_ns(settings_)) return;
  latency_events_[std::string(event)].add({clock_.unix_us() / kSecondUs, ns / kNsPerMs});
}

}  // namespace sardine
