#include "commands/info/info.h"
#include "commands/services.h"
#include "config/syntax.h"
#include "engine/stats/profiler.h"

namespace sardine {
namespace {

void for_each_command(const Call& c, FunctionRef<void(Bytes name, const CommandStats&)> visit) {
  const auto all = c.engine.commands().all();
  for (size_t id = 0; id < all.size(); ++id) visit(all[id].command->name, c.services->profiler.command(id));
}

}  // namespace

void write_command_stats(const Call& c, InfoText& out) {
  for_each_command(c, [&](Bytes name, const CommandStats& stats) {
    if (stats.calls == 0 && stats.rejected_calls == 0) return;
    const double mean_ns =
        static_cast<double>(stats.total_ns) / static_cast<double>(std::max<uint64_t>(stats.calls, 1));
    out.field(fmt::format("cmdstat_{}", name),
              fmt::format("calls={},usec={},usec_per_call={:.2f},rejected_calls={},failed_calls={}", stats.calls,
                          stats.total_ns / 1000, mean_ns / 1000, stats.rejected_calls, stats.failed_calls));
  });
}

void write_latency_stats(const Call& c, InfoText& out) {
  if (!c.settings().latency_tracking) return;
  for_each_command(c, [&](Bytes name, const CommandStats& stats) {
    if (stats.durations_ns.empty()) return;
    std::vector<std::string> parts;
    for (const std::string& percent : c.settings().latency_tracking_info_percentiles) {
      const uint64_t ns = stats.durations_ns.percentile(parse_double(percent).value());
      parts.push_back(fmt::format("p{}={}.{:03}", percent, ns / 1000, ns % 1000));
    }
    out.field(fmt::format("latency_percentiles_usec_{}", name), config::join(parts, ","));
  });
}

void write_event_loop_stats(const Call& c, InfoText& out) {
  const LoopStats& loop = c.services->profiler.loop();
  out.field("eventloop_cycles", loop.cycles);
  out.field("eventloop_duration_sum", loop.total_ns / 1000);
  out.field("eventloop_duration_cmd_sum", loop.command_ns / 1000);
  out.field("instantaneous_eventloop_cycles_per_sec", loop.recent_cycles_per_second);
  out.field("instantaneous_eventloop_duration_usec", loop.recent_cycle_ns / 1000);
}

void write_debug_info(const Call& c, InfoText& out) {
  const LoopStats& loop = c.services->profiler.loop();
  out.field("eventloop_duration_aof_sum", loop.log_ns / 1000);
  out.field("eventloop_duration_cron_sum", loop.housekeeping_ns / 1000);
  out.field("eventloop_duration_max", loop.longest_cycle_ns / 1000);
  out.field("eventloop_cmd_per_cycle_max", loop.most_commands_in_a_cycle);
}

}  // namespace sardine
