#include <fmt/core.h>

#include "commands/common/help.h"
#include "commands/families.h"
#include "commands/services.h"
#include "engine/call.h"
#include "engine/clients.h"
#include "engine/stats/profiler.h"

namespace sardine {
namespace {

using Sample = LatencySeries::Sample;

void monitor(Call& c) {
  if (!c.may_block) return c.fail("ERR MONITOR isn't allowed for DENY BLOCKING client");
  if (c.session.monitors || c.session.kind == ClientKind::kReplica) return;
  c.clients.notifier.add_monitor(c.session);
  c.reply.ok();
}

void slowlog_get(Call& c) {
  expect_at_most(c, 1);
  const auto& entries = c.services->profiler.slow_log().entries();
  constexpr const char* kBadCount = "ERR count should be greater than or equal to -1";
  const int64_t wanted = c.args.empty() ? 10 : c.args.next_integer_in(-1, INT64_MAX, kBadCount);
  const size_t count = std::min(entries.size(), static_cast<size_t>(wanted));
  c.reply.array(count);
  for (size_t i = 0; i < count; ++i) {
    const SlowLog::Entry& entry = entries[i];
    c.reply.array(6);
    c.reply.count(entry.id);
    c.reply.integer(entry.unix_seconds);
    c.reply.integer(entry.duration_us);
    c.reply.array(entry.words.size());
    for (const Bytes word : entry.words) c.reply.bulk(word);
    c.reply.bulk(entry.address);
    c.reply.bulk(entry.client_name);
  }
}

void slowlog_len(Call& c) { c.reply.count(c.services->profiler.slow_log().entries().size()); }

void slowlog_reset(Call& c) {
  c.services->profiler.slow_log().keep_newest(0);
  c.reply.ok();
}

LatencyEvents& events_of(Call& c) { return c.services->profiler.latency_events(); }

void latest(Call& c) {
  c.reply.array(events_of(c).size());
  for (const auto& [event, series] : events_of(c)) {
    c.reply.array(4);
    c.reply.bulk(event);
    c.reply.integer(series.samples.back().unix_seconds);
    c.reply.integer(series.samples.back().duration_ms);
    c.reply.integer(series.longest_ever_ms);
  }
}

void history(Call& c) {
  const auto found = events_of(c).find(c.args.next());
  c.reply.array(found == events_of(c).end() ? 0 : found->second.samples.size());
  if (found == events_of(c).end()) return;
  for (const Sample& sample : found->second.samples) {
    c.reply.array(2);
    c.reply.integer(sample.unix_seconds);
    c.reply.integer(sample.duration_ms);
  }
}

void reset(Call& c) {
  LatencyEvents& events = events_of(c);
  const size_t before = events.size();
  if (c.args.empty()) events.clear();
  for (const Bytes event : c.args.rest()) events.erase(std::string(event));
  c.reply.count(before - events.size());
}

void graph(Call& c) {
  constexpr int64_t kBarWidth = 50;
  const Bytes event = c.args.next();
  const auto found = events_of(c).find(event);
  if (found == events_of(c).end()) return c.fail(fmt::format("ERR No samples available for event '{}'", event));
  const LatencySeries& series = found->second;
  const auto [low, high] = std::ranges::minmax(series.samples, {}, &Sample::duration_ms);
  std::string text = fmt::format("{} - high {} ms, low {} ms (all time high {} ms)\n", event, high.duration_ms,
                                 low.duration_ms, series.longest_ever_ms);
  for (const auto& [unix_seconds, duration_ms] : series.samples) {
    const std::string bar(static_cast<size_t>((duration_ms * kBarWidth - 1) / high.duration_ms + 1), '#');
    text += fmt::format("{:>7} s ago {:>7} ms {}\n", c.now_ms() / 1000 - unix_seconds, duration_ms, bar);
  }
  c.reply.verbatim(text);
}

Bytes advice_on(Bytes event) {
  if (event == "command") return "SLOWLOG GET names the commands.";
  if (event == "fast-command") return "Unless SLOWLOG GET shows huge values, the process is short of CPU or swapping.";
  if (event == "housekeeping") return "It works in short slices, so the process is probably short of CPU or swapping.";
  return "Check the disk.";
}

void doctor(Call& c) {
  const int64_t threshold_ms = c.settings().latency_monitor_threshold;
  std::string text;
  for (const auto& [event, series] : events_of(c)) {
    int64_t total_ms = 0;
    for (const Sample& sample : series.samples) total_ms += sample.duration_ms;
    text += fmt::format("{}: stalls in {} recent seconds, of {} ms on average. The longest ever took {} ms. {}\n",
                        event, series.samples.size(), total_ms / std::ssize(series.samples), series.longest_ever_ms,
                        advice_on(event));
  }
  if (threshold_ms == 0) text += "Latency monitoring is off. Set latency-monitor-threshold to turn it on.\n";
  c.reply.verbatim(text.empty() ? fmt::format("Nothing has taken {} ms or more.\n", threshold_ms) : text);
}

// Writes a cumulative histogram: each bucket's count includes the buckets before it.
void write_histogram(resp::Writer& out, const Histogram& durations_ns) {
  const uint64_t calls = durations_ns.count();
  out.map(2);
  out.bulk("calls");
  out.count(calls);
  out.bulk("histogram_usec");
  const size_t mark = out.mark();
  size_t buckets = 0;
  for (uint64_t bound_ns = 1024, counted = 0; counted < calls && bound_ns != 0; bound_ns *= 2) {
    const uint64_t below = durations_ns.count_below(bound_ns);
    if (below == counted) continue;
    counted = below;
    out.count(bound_ns / 1000);
    out.count(below);
    ++buckets;
  }
  out.map_at(mark, buckets);
}

void histogram(Call& c) {
  const Words names = c.args.rest();
  const size_t mark = c.reply.mark();
  size_t written = 0;
  for (const ListedCommand& listed : c.engine.commands().all()) {
    const Command& command = *listed.command;
    const Histogram& durations_ns = c.services->profiler.command(c.engine.commands().id_of(command)).durations_ns;
    const auto names_it = [&](Bytes name) {
      return equals_ignoring_case(name, command.name) || equals_ignoring_case(name, command.top_name());
    };
    if (durations_ns.empty() || (!names.empty() && std::ranges::none_of(names, names_it))) continue;
    c.reply.bulk(command.name);
    write_histogram(c.reply, durations_ns);
    ++written;
  }
  c.reply.map_at(mark, written);
}

constexpr CommandFlags kAnyTime = kLoading | kStale;
constexpr CommandFlags kFlags = kAnyTime | kAdmin | kNoScript;

// clang-format off
constexpr Command kSlowlogSubcommands[] = {
    {.name = "slowlog|get", .run = slowlog_get, .arity = -2, .flags = kAnyTime | kAdmin,
     .doc = {"[count]", "Returns the newest entries: 10 unless told otherwise, and all for -1."}},
    {.name = "slowlog|len", .run = slowlog_len, .arity = 2, .flags = kAnyTime | kAdmin,
     .doc = {"", "Counts the entries."}},
    {.name = "slowlog|reset", .run = slowlog_reset, .arity = 2, .flags = kAnyTime | kAdmin,
     .doc = {"", "Removes the entries."}},
    {.name = "slowlog|help", .run = help, .arity = 2, .flags = kAnyTime, .doc = {"", "Lists these subcommands."}},
};

constexpr Command kLatencySubcommands[] = {
    {.name = "latency|latest", .run = latest, .arity = 2, .flags = kFlags,
     .doc = {"", "Returns the latest and the longest stall of each kind."}},
    {.name = "latency|history", .run = history, .arity = 3, .flags = kFlags,
     .doc = {"event", "Returns the recent stalls of one kind."}},
    {.name = "latency|graph", .run = graph, .arity = 3, .flags = kFlags,
     .doc = {"event", "Draws the recent stalls of one kind."}},
    {.name = "latency|doctor", .run = doctor, .arity = 2, .flags = kFlags,
     .doc = {"", "Sums up the stalls in words."}},
    {.name = "latency|reset", .run = reset, .arity = -2, .flags = kFlags,
     .doc = {"[event...]", "Forgets the stalls of some kinds, or of all."}},
    {.name = "latency|histogram", .run = histogram, .arity = -2, .flags = kFlags,
     .doc = {"[command...]", "Counts the calls of some commands, or of all, by how long they took."}},
    {.name = "latency|help", .run = help, .arity = 2, .flags = kAnyTime, .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "monitor", .run = monitor, .arity = 1, .flags = kFlags,
     .doc = {"", "Starts receiving a line for each command that the server runs."}},
    {.name = "slowlog", .arity = -2, .doc = {"", "Reports slow commands."}, .subcommands = kSlowlogSubcommands},
    {.name = "latency", .arity = -2, .doc = {"", "Reports stalls and timings."}, .subcommands = kLatencySubcommands},
};
// clang-format on

}  // namespace

CommandFamily monitoring_commands() { return {"server", kCommands}; }

}  // namespace sardine
