#include "commands/info/info.h"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/log.h"
#include "base/version.h"
#include "cluster/member.h"
#include "commands/families.h"
#include "commands/info/memory_usage.h"
#include "commands/keys/migration_target.h"
#include "commands/services.h"
#include "config/directive.h"
#include "engine/call.h"
#include "engine/clients.h"

namespace sardine {
namespace {

std::string two_decimals(double value) { return fmt::format("{:.2f}", value); }

void write_size(InfoText& out, Bytes name, size_t bytes) {
  out.field(name, bytes);
  const size_t unit = (std::bit_width(bytes | 1) - 1) / 10;
  const double scaled = static_cast<double>(bytes) / static_cast<double>(size_t{1} << (10 * unit));
  out.field(fmt::format("{}_human", name),
            (unit == 0 ? std::to_string(bytes) : two_decimals(scaled)) + "BKMGTPE"[unit]);
}

void write_listeners(const Settings& settings, InfoText& out) {
  std::string addresses;
  for (const std::string& address : settings.bind) addresses += ",bind=" + address;
  int count = 0;
  const auto add = [&](Bytes text) { out.field(fmt::format("listener{}", count++), text); };
  if (settings.port != 0) add(fmt::format("name=tcp{},port={}", addresses, settings.port));
  if (!settings.unixsocket.empty()) add("name=unix,bind=" + settings.unixsocket);
  if (settings.tls_port != 0) add(fmt::format("name=tls{},port={}", addresses, settings.tls_port));
}

void write_server(const Call& c, InfoText& out) {
  const HostReport host = c.services->host.report();
  utsname system{};
  uname(&system);
  out.field("redis_version", kRedisVersion);
  out.field("sardine_version", sardine_version());
  out.field("redis_mode", c.settings().cluster_enabled ? "cluster" : "standalone");
  out.field("os", fmt::format("{} {} {}", system.sysname, system.release, system.machine));
  out.field("arch_bits", 8 * sizeof(void*));
  out.field("multiplexing_api", "epoll");
  out.field("gcc_version", fmt::format("{}.{}.{}", __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__));
  out.field("process_id", getpid());
  out.field("process_supervised", host.is_supervised ? "systemd" : "no");
  out.field("run_id", host.run_id);
  out.field("tcp_port", c.settings().port);
  out.field("server_time_usec", c.keyspace.now.unix_us());
  out.field("uptime_in_seconds", host.uptime_seconds);
  out.field("uptime_in_days", host.uptime_seconds / 86'400);
  out.field("hz", Housekeeper::kTicksPerSecond);
  out.field("configured_hz", config::find_directive("hz")->get(c.settings()));
  out.field("executable", host.executable);
  out.field("config_file", c.settings().config_file);
  out.field("io_threads_active", c.settings().io_threads > 1 ? 1 : 0);
  write_listeners(c.settings(), out);
}

void write_clients(const Call& c, InfoText& out) {
  const auto& sessions = c.clients.sessions.by_id;
  // A connection that has been closed keeps its session until the end of the loop's turn.
  const auto is_connected = [](const auto& entry) {
    return entry.second->link == nullptr || !entry.second->link->has_hung_up();
  };
  out.field("connected_clients", std::ranges::count_if(sessions, is_connected));
  out.field("cluster_connections", c.services->member ? c.services->member->bus().links().count() : 0);
  out.field("maxclients", c.settings().maxclients);
  out.field("client_recent_max_input_buffer", c.clients.stats.largest_input.recent(c.keyspace.now.recent_ms()));
  out.field("client_recent_max_output_buffer", c.clients.stats.largest_output.recent(c.keyspace.now.recent_ms()));
  const auto is_waiting = [](const auto& entry) { return entry.second->held || entry.second->blocked; };
  out.field("blocked_clients", std::ranges::count_if(sessions, is_waiting));
  out.field("tracking_clients", c.clients.notifier.tracking().client_count());
  const auto subscribes = [](const auto& entry) { return entry.second->kind == ClientKind::kSubscriber; };
  out.field("pubsub_clients", std::ranges::count_if(sessions, subscribes));
  out.field("clients_in_timeout_table", c.keyspace.waiters.deadline_count());
  out.field("total_blocking_keys", c.keyspace.waiters.key_count());
  out.field("total_blocking_keys_on_nokey", c.keyspace.waiters.keyless_key_count());
}

void write_memory(const Call& c, InfoText& out) {
  const MemoryUsage memory(c);
  const auto percent = [](size_t part, size_t whole) {
    return two_decimals(100 * MemoryUsage::share(part, whole)) + "%";
  };
  write_size(out, "used_memory", memory.used);
  write_size(out, "used_memory_rss", memory.host.resident_bytes);
  write_size(out, "used_memory_peak", memory.peak);
  out.field("used_memory_peak_perc", percent(memory.used, memory.peak));
  out.field("used_memory_overhead", memory.overhead());
  out.field("used_memory_startup", memory.host.startup_bytes);
  out.field("used_memory_dataset", memory.dataset);
  out.field("used_memory_dataset_perc",
            percent(memory.dataset,
                    std::max(memory.dataset, memory.used - std::min(memory.used, memory.host.startup_bytes))));
  write_size(out, "total_system_memory", memory.host.system_bytes);
  write_scripting_info(c, out);
  write_size(out, "maxmemory", static_cast<size_t>(c.settings().maxmemory));
  out.field("maxmemory_policy", c.settings().maxmemory_policy);
  out.field("mem_fragmentation_ratio", two_decimals(MemoryUsage::share(memory.host.resident_bytes, memory.used)));
  out.field("mem_fragmentation_bytes", static_cast<int64_t>(memory.host.resident_bytes - memory.used));
  size_t replica_bytes = 0;
  for (const auto& [id, session] : c.clients.sessions.by_id) {
    if (session->kind == ClientKind::kReplica) replica_bytes += session->link_report().memory_bytes;
  }
  out.field("mem_clients_slaves", replica_bytes);
  out.field("mem_clients_normal", memory.clients - std::min(memory.clients, replica_bytes));
  out.field("mem_clients_spilled", memory.spilled);
  out.field("mem_cluster_links", c.services->member ? c.services->member->bus().links().memory_bytes() : 0);
  out.field("mem_allocator", "sardine");
  out.field("active_defrag_running", 0);
  out.field("lazyfree_pending_objects", c.keyspace.storage.disposal.pending());
  out.field("lazyfreed_objects", c.keyspace.storage.disposal.freed_count());
}

void write_stats(const Call& c, InfoText& out) {
  const ClientStats& stats = c.clients.stats;
  const HostReport host = c.services->host.report();
  out.field("total_connections_received", stats.total_connections_received);
  out.field("total_commands_processed", stats.total_commands_processed);
  out.field("instantaneous_ops_per_sec", static_cast<int64_t>(host.commands_per_second));
  out.field("total_net_input_bytes", stats.total_net_input_bytes);
  out.field("total_net_output_bytes", stats.total_net_output_bytes);
  out.field("total_net_repl_input_bytes", stats.total_net_repl_input_bytes);
  out.field("total_net_repl_output_bytes", stats.total_net_repl_output_bytes);
  out.field("instantaneous_input_kbps", two_decimals(host.input_bytes_per_second / 1024));
  out.field("instantaneous_output_kbps", two_decimals(host.output_bytes_per_second / 1024));
  out.field("instantaneous_input_repl_kbps", two_decimals(host.replication_input_bytes_per_second / 1024));
  out.field("instantaneous_output_repl_kbps", two_decimals(host.replication_output_bytes_per_second / 1024));
  out.field("rejected_connections", stats.rejected_connections);
  out.field("expired_keys", c.keyspace.stats.expired_keys);
  out.field("expired_subkeys", c.keyspace.stats.expired_subkeys);
  out.field("evicted_keys", c.keyspace.stats.evicted_keys);
  // Clients are never evicted, and nothing forks.
  for (const Bytes name : {"evicted_clients", "latest_fork_usec", "total_forks"}) out.field(name, 0);
  out.field("migrate_cached_sockets", c.services->migration_targets->size());
  out.field("load_skipped_keys", c.keyspace.stats.load_skipped_keys);
  out.field("load_skipped_commands", c.keyspace.stats.load_skipped_commands);
  out.field("longest_housekeeping_slice_usec", c.keyspace.stats.longest_housekeeping_slice_us);
  out.field("sync_full", stats.sync_full);
  out.field("sync_partial_ok", stats.sync_partial_ok);
  out.field("sync_partial_err", stats.sync_partial_err);
  out.field("keyspace_hits", c.keyspace.stats.keyspace_hits);
  out.field("keyspace_misses", c.keyspace.stats.keyspace_misses);
  const PubSub& pubsub = c.clients.notifier.pubsub();
  out.field("pubsub_channels", pubsub.all(Topic::kChannel).size());
  out.field("pubsub_patterns", pubsub.all(Topic::kPattern).size());
  out.field("pubsubshard_channels", pubsub.all(Topic::kShard).size());
  const Tracking& tracking = c.clients.notifier.tracking();
  out.field("tracking_total_keys", tracking.key_count());
  out.field("tracking_total_items", tracking.read_count());
  out.field("tracking_total_prefixes", tracking.prefix_count());
  out.field("total_error_replies", stats.total_error_replies);
  out.field("total_reads_processed", stats.total_reads_processed);
  out.field("total_writes_processed", stats.total_writes_processed);
  out.field("io_threaded_reads_processed", stats.io_threaded_reads_processed);
  out.field("io_threaded_writes_processed", stats.io_threaded_writes_processed);
  out.field("client_query_buffer_limit_disconnections", stats.client_query_buffer_limit_disconnections);
  out.field("client_output_buffer_limit_disconnections", stats.client_output_buffer_limit_disconnections);
  write_event_loop_stats(c, out);
  out.field("acl_access_denied_auth", stats.acl_access_denied_auth);
  out.field("acl_access_denied_cmd", stats.acl_access_denied_cmd);
  out.field("acl_access_denied_key", stats.acl_access_denied_key);
  out.field("acl_access_denied_channel", stats.acl_access_denied_channel);
}

void write_cpu(const Call& /*c*/, InfoText& out) {
  const auto seconds = [](const timeval& time) { return fmt::format("{}.{:06}", time.tv_sec, time.tv_usec); };
  for (const auto& [who, suffix] : {std::pair(RUSAGE_SELF, ""), std::pair(RUSAGE_CHILDREN, "_children"),
                                    std::pair(RUSAGE_THREAD, "_main_thread")}) {
    rusage usage{};
    getrusage(who, &usage);
    out.field(fmt::format("used_cpu_sys{}", suffix), seconds(usage.ru_stime));
    out.field(fmt::format("used_cpu_user{}", suffix), seconds(usage.ru_utime));
  }
}

void write_errorstats(const Call& c, InfoText& out) {
  for (const auto& [code, count] : c.clients.stats.errors_by_code) {
    out.field("errorstat_" + code, fmt::format("count={}", count));
  }
}

void write_keyspace(const Call& c, InfoText& out) {
  for (Database& database : c.keyspace.databases) {
    const Table& table = database.table();
    if (database.size() == 0) continue;
    const int64_t mean_ttl_ms = table.deadline_count() == 0 ? 0 : table.mean_deadline() - c.keyspace.now.unix_ms();
    out.field(fmt::format("db{}", database.index()),
              fmt::format("keys={},expires={},avg_ttl={},subexpiry={}", database.size(), table.deadline_count(),
                          std::max<int64_t>(mean_ttl_ms, 0), database.field_deadline_count()));
  }
}

// Says which of INFO's arguments, besides a section's own title, ask for that section.
enum class Shown : uint8_t { kByDefault, kWithAll, kByTitleOnly };

struct Section {
  Bytes title;
  void (*write)(const Call&, InfoText&);
  Shown shown = Shown::kByDefault;
};

constexpr Section kSections[] = {
    {"Server", write_server},
    {"Clients", write_clients},
    {"Memory", write_memory},
    {"Compression", write_compression_info},
    {"Persistence", write_persistence_info},
    {"Stats", write_stats},
    {"Replication", write_replication_info},
    {"CPU", write_cpu},
    {"Modules", [](const Call&, InfoText&) {}},
    {"Commandstats", write_command_stats, Shown::kWithAll},
    {"Errorstats", write_errorstats},
    {"Latencystats", write_latency_stats, Shown::kWithAll},
    {"Cluster",
     [](const Call& c, InfoText& out) { out.field("cluster_enabled", c.settings().cluster_enabled ? 1 : 0); }},
    {"Keyspace", write_keyspace},
    {"Debug", write_debug_info, Shown::kByTitleOnly},
};

void info(Call& c) {
  const Words names = c.args.rest();
  const auto asked = [&](Bytes title) {
    return std::ranges::any_of(names, [&](Bytes name) { return equals_ignoring_case(name, title); });
  };
  const bool all = asked("all") || asked("everything");
  const bool defaults = all || names.empty() || asked("default");
  InfoText out;
  for (const auto& [title, write, shown] : kSections) {
    if (!(defaults && shown == Shown::kByDefault) && !(all && shown == Shown::kWithAll) && !asked(title)) continue;
    out.section(title);
    write(c, out);
  }
  c.reply.verbatim(out.view());
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "info", .run = info, .arity = -1, .flags = kLoading | kStale | kAclDangerous,
     .doc = {"[section...]", "Reports on the server, its memory and its work."}},
};
// clang-format on

}  // namespace

void InfoText::section(Bytes title) { text_.append(text_.empty() ? "# " : "\r\n# ").append(title).append("\r\n"); }

// A path can hold a line break.
void InfoText::end_line(size_t start) {
  if (const Bytes line = view().substr(start); !log::is_printable(line))
    text_.replace(start, line.size(), log::printable(line));
  text_ += "\r\n";
}

CommandFamily info_commands() { return {"server", kCommands}; }

}  // namespace sardine
