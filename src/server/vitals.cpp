#include "server/vitals.h"

#include <uv.h>

#include "server/process.h"

namespace sardine {

Vitals::Vitals(const Settings& settings, Clock& clock, const ClientStats& stats, std::string run_id)
    : settings_(settings), clock_(clock), stats_(stats), started_us_(clock_.steady_us()) {
  std::error_code unknown;
  report_.run_id = std::move(run_id);
  report_.executable = std::filesystem::read_symlink("/proc/self/exe", unknown);
  report_.system_bytes = uv_get_total_memory();
  report_.startup_bytes = resident_bytes();
  samples_.fill(take_sample());
}

Vitals::Sample Vitals::take_sample() {
  const ClientStats& stats = stats_;
  return {clock_.steady_us(),           stats.total_commands_processed,   stats.total_net_input_bytes,
          stats.total_net_output_bytes, stats.total_net_repl_input_bytes, stats.total_net_repl_output_bytes};
}

void Vitals::sample() {
  samples_[oldest_] = take_sample();
  oldest_ = (oldest_ + 1) % samples_.size();
}

HostReport Vitals::report() {
  const Sample now = take_sample();
  const Sample& then = samples_[oldest_];
  const double seconds = static_cast<double>(std::max<int64_t>(now.steady_us - then.steady_us, 1)) / 1e6;
  // CONFIG RESETSTAT sends the counters back to zero.
  const auto rate = [&](uint64_t Sample::* counter) {
    return static_cast<double>(now.*counter - (now.*counter < then.*counter ? 0 : then.*counter)) / seconds;
  };
  report_.commands_per_second = rate(&Sample::commands);
  report_.input_bytes_per_second = rate(&Sample::input_bytes);
  report_.output_bytes_per_second = rate(&Sample::output_bytes);
  report_.replication_input_bytes_per_second = rate(&Sample::replication_input_bytes);
  report_.replication_output_bytes_per_second = rate(&Sample::replication_output_bytes);
  report_.is_supervised = is_supervised(settings_);
  report_.uptime_seconds = (now.steady_us - started_us_) / kSecondUs;
  report_.resident_bytes = resident_bytes();
  return report_;
}

}  // namespace sardine
