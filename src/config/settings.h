#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/packing_settings.h"

namespace sardine {

// Says how much output a client may leave unread before it is disconnected. Zero means no limit.
struct OutputLimit {
  // As in Redis, this much is always allowed, so that a tiny limit cannot lock out INFO and CONFIG.
  static constexpr size_t kAlwaysAllowedBytes = size_t{16} * 1024;

  int64_t hard_bytes = 0;
  int64_t soft_bytes = 0;
  int64_t soft_seconds = 0;

  bool is_hard_reached_by(size_t unread_bytes) const { return reaches(unread_bytes, hard_bytes); }
  bool is_soft_reached_by(size_t unread_bytes) const { return reaches(unread_bytes, soft_bytes); }

  static bool reaches(size_t unread_bytes, int64_t limit) {
    return limit > 0 && unread_bytes > kAlwaysAllowedBytes && unread_bytes >= static_cast<size_t>(limit);
  }
};

// Holds the output limit for each class of client.
struct OutputLimits {
  OutputLimit normal;
  OutputLimit replica = {256 << 20, 64 << 20, 60};
  OutputLimit pubsub = {32 << 20, 8 << 20, 60};
};

// Holds one use of a directive that can be given many times, and that can be interpreted only once the commands are
// known.
struct ConfigLine {
  // Returns where the directive was given, for an error message.
  std::string place() const { return number == 0 ? source : source + ", line " + std::to_string(number); }

  std::vector<std::string> values;
  std::string source;  // This names the file or other place that gave the directive.
  size_t number = 0;   // The line number, or 0 on the command line.
};

// Holds the values of the configuration directives, each under the directive's name.
struct Settings : PackingSettings {
  std::vector<std::string> bind = {"127.0.0.1", "-::1"};
  std::string bind_source_addr;
  int64_t port = 6379;
  int64_t tcp_backlog = 511;
  int64_t tcp_keepalive = 300;
  int64_t io_threads = 1;  // The server's default follows its cores.
  std::string unixsocket;
  int64_t unixsocketperm = 0;

  bool protected_mode = true;
  std::string requirepass;
  std::string aclfile;
  std::vector<ConfigLine> users;
  std::string acl_pubsub_default = "resetchannels";
  int64_t acllog_max_len = 128;
  std::vector<ConfigLine> renamed_commands;
  std::string enable_protected_configs = "no";
  std::string enable_debug_command = "no";

  int64_t maxclients = 10'000;
  int64_t timeout = 0;
  int64_t proto_max_bulk_len = int64_t{512} << 20;
  int64_t client_query_buffer_limit = int64_t{1} << 30;
  OutputLimits client_output_buffer_limit;

  std::string notify_keyspace_events;
  int64_t tracking_table_max_keys = 1'000'000;

  int64_t slowlog_log_slower_than = 10'000;
  int64_t slowlog_max_len = 128;
  int64_t latency_monitor_threshold = 0;
  bool latency_tracking = true;
  std::vector<std::string> latency_tracking_info_percentiles = {"50", "99", "99.9"};

  std::string dir;
  std::string logfile;
  std::string loglevel = "notice";
  std::string pidfile;
  bool daemonize = false;
  std::string supervised = "no";
  bool set_proc_title = true;

  int64_t maxmemory = 0;  // The server's default depends on the machine.
  std::string maxmemory_policy = "noeviction";
  int64_t maxmemory_clients = 0;  // Negative for a percentage of maxmemory.
  bool track_idle_time = false;

  std::vector<std::string> save = {"3600", "1", "300", "100", "60", "10000"};  // Pairs of seconds and changes.
  std::string dbfilename = "dump.rdb";
  bool rdbcompression = true;
  std::string rdb_field_ttl_format = "redis";
  bool stop_writes_on_bgsave_error = true;
  std::vector<std::string> load_skip;
  std::vector<std::string> shutdown_on_sigint = {"default"};
  std::vector<std::string> shutdown_on_sigterm = {"default"};

  bool appendonly = true;
  std::string appendfsync = "everysec";
  std::string appenddirname = "appendonlydir";
  std::string appendfilename = "appendonly.aof";
  int64_t auto_aof_rewrite_min_size = int64_t{64} << 20;
  int64_t auto_aof_rewrite_percentage = 100;
  bool aof_load_truncated = true;

  std::vector<std::string> replicaof;  // The primary's host and port. It is empty on a primary.
  std::string masterauth;
  std::string masteruser;
  bool replica_read_only = true;
  bool replica_serve_stale_data = true;
  bool replica_announced = true;
  int64_t replica_priority = 100;
  std::string replica_announce_ip;
  int64_t replica_announce_port = 0;
  int64_t repl_backlog_size = int64_t{1} << 20;
  int64_t repl_ping_replica_period = 10;
  int64_t repl_timeout = 60;
  int64_t min_replicas_to_write = 0;
  int64_t min_replicas_max_lag = 10;
  int64_t shutdown_timeout = 10;

  int64_t tls_port = 0;
  std::string tls_cert_file;
  std::string tls_key_file;
  std::string tls_key_file_pass;
  std::string tls_client_cert_file;
  std::string tls_client_key_file;
  std::string tls_client_key_file_pass;
  std::string tls_ca_cert_file;
  std::string tls_ca_cert_dir;
  std::string tls_auth_clients = "yes";
  std::string tls_protocols;
  std::string tls_ciphers;
  std::string tls_ciphersuites;
  bool tls_prefer_server_ciphers = false;
  bool tls_replication = false;
  bool tls_cluster = false;

  bool cluster_enabled = false;
  std::string cluster_config_file = "nodes.conf";
  int64_t cluster_port = 0;  // With 0, the bus is 10,000 ports above the clients.
  int64_t cluster_databases = 1;
  int64_t cluster_node_timeout = 15'000;
  int64_t cluster_ping_interval = 0;  // With 0, it is half of the timeout.
  int64_t cluster_link_sendbuf_limit = 0;
  bool cluster_require_full_coverage = true;
  bool cluster_allow_reads_when_down = false;
  bool cluster_allow_pubsubshard_when_down = true;
  bool cluster_allow_replica_migration = true;
  int64_t cluster_migration_barrier = 1;
  bool cluster_replica_no_failover = false;
  int64_t cluster_replica_validity_factor = 10;
  std::string cluster_preferred_endpoint_type = "ip";
  std::string cluster_announce_ip;
  std::string cluster_announce_hostname;
  std::string cluster_announce_human_nodename;
  int64_t cluster_announce_port = 0;
  int64_t cluster_announce_tls_port = 0;
  int64_t cluster_announce_bus_port = 0;

  int64_t busy_reply_threshold = 5000;
  int64_t lua_memory_limit = 0;  // With 0, the limit is derived from maxmemory.

  int64_t databases = 16;
  // See StorageOptions::stress.
  bool stress_store = false;
  int64_t key_load_delay = 0;  // Tests slow a load down by this many microseconds for each key.

  // This is the absolute path of the config file, or empty if there is none.
  std::string config_file;
  // CONFIG REWRITE uses these two: the settings as they would be with no directive given, and the names of the
  // directives that included files gave.
  std::shared_ptr<const Settings> defaults;
  std::set<std::string, std::less<>> included;
  bool appendonly_was_given = false;  // The configuration that was loaded at startup has an appendonly directive.
  // This counts how often a TLS directive has been set, so that setting one to its old value is noticed too.
  size_t tls_directives_set = 0;
  // This keeps the values of the directives that have no effect in Sardine, for CONFIG GET.
  std::map<std::string_view, std::string> inert;
};

}  // namespace sardine
