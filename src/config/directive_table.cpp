// Lists every directive of Redis 7 and 8 and of Valkey, and what Sardine does with each. The loader itself reads
// `include`, `user` and `rename-command`.
#include "base/stream_id.h"
#include "config/directive.h"

namespace sardine::config {
namespace {

using enum Access;
using Form = Syntax::Form;

constexpr Syntax integer(int64_t min, int64_t max) { return {Form::kInteger, min, max}; }
constexpr Syntax one_of(Bytes words) { return {.form = Form::kChoice, .words = words}; }

constexpr Syntax kYesNo = {Form::kYesNo};
constexpr Syntax kText = {Form::kText};
constexpr Syntax kFileName = {Form::kFileName};
constexpr Syntax kList = {Form::kList};
constexpr Syntax kSize = {Form::kSize};
constexpr Syntax kMegabyteOrMore = {Form::kSize, 1 << 20};
constexpr Syntax kCount = integer(0, INT64_MAX);
constexpr Syntax kSigned = integer(INT64_MIN, INT64_MAX);
constexpr Syntax kPort = integer(0, 65'535);
constexpr Syntax kEvictionPolicies =
    one_of("volatile-lru volatile-lfu volatile-random volatile-ttl allkeys-lru allkeys-lfu allkeys-random noeviction");
// The last two are Valkey's, and matter only in a cluster.
constexpr Syntax kShutdownModes = {.form = Form::kChoices, .words = "default save nosave now force safe failover"};

constexpr Directive setting(Bytes names, Directive::Field field, Syntax syntax, Access access = kAnyTime) {
  return {.names = names, .syntax = syntax, .access = access, .field = field};
}
constexpr Directive lacking(Bytes names, Syntax syntax, Bytes off, Bytes feature, Access access = kAnyTime) {
  return {.names = names, .syntax = syntax, .access = access, .initial = off, .lacking_feature = feature};
}
constexpr Directive inert(Bytes names, Syntax syntax, Bytes initial, Access access = kAnyTime) {
  return {.names = names, .syntax = syntax, .access = access, .initial = initial};
}

constexpr Directive kDirectives[] = {
    setting("bind", &Settings::bind, kList),
    setting("bind-source-addr", &Settings::bind_source_addr, kText),
    setting("port", &Settings::port, kPort),
    setting("tcp-backlog", &Settings::tcp_backlog, integer(0, INT32_MAX), kAtStart),
    setting("tcp-keepalive", &Settings::tcp_keepalive, integer(0, INT32_MAX)),
    setting("io-threads", &Settings::io_threads, integer(1, 128), kAtStart),
    setting("unixsocket", &Settings::unixsocket, kText, kAtStart),
    setting("unixsocketperm", &Settings::unixsocketperm, {Form::kOctal, 0, 0777}, kAtStart),
    setting("protected-mode", &Settings::protected_mode, kYesNo),
    setting("requirepass", &Settings::requirepass, kText),
    setting("aclfile", &Settings::aclfile, kText, kAtStart),
    setting("acl-pubsub-default", &Settings::acl_pubsub_default, one_of("allchannels resetchannels")),
    setting("acllog-max-len", &Settings::acllog_max_len, kCount),
    setting("enable-protected-configs", &Settings::enable_protected_configs, one_of("no yes local"), kAtStart),
    setting("enable-debug-command", &Settings::enable_debug_command, one_of("no yes local"), kAtStart),
    setting("maxclients", &Settings::maxclients, integer(1, UINT32_MAX)),
    setting("timeout", &Settings::timeout, integer(0, INT32_MAX)),
    setting("proto-max-bulk-len", &Settings::proto_max_bulk_len, kMegabyteOrMore),
    setting("client-query-buffer-limit", &Settings::client_query_buffer_limit, kMegabyteOrMore),
    setting("client-output-buffer-limit", &Settings::client_output_buffer_limit, {Form::kOutputLimits}),
    setting("notify-keyspace-events", &Settings::notify_keyspace_events, {Form::kEventClasses}),
    setting("tracking-table-max-keys", &Settings::tracking_table_max_keys, kCount),
    setting("slowlog-log-slower-than commandlog-execution-slower-than", &Settings::slowlog_log_slower_than,
            integer(-1, INT64_MAX)),
    setting("slowlog-max-len commandlog-slow-execution-max-len", &Settings::slowlog_max_len, kCount),
    setting("latency-monitor-threshold", &Settings::latency_monitor_threshold, kCount),
    setting("latency-tracking", &Settings::latency_tracking, kYesNo),
    setting("latency-tracking-info-percentiles", &Settings::latency_tracking_info_percentiles, {Form::kPercentiles}),
    setting("dir", &Settings::dir, {Form::kFolder}, kProtected),
    setting("logfile", &Settings::logfile, kText, kAtStart),
    setting("loglevel", &Settings::loglevel, one_of("debug verbose notice warning nothing")),
    setting("pidfile", &Settings::pidfile, kText, kAtStart),
    setting("daemonize", &Settings::daemonize, kYesNo, kAtStart),
    setting("supervised", &Settings::supervised, one_of("no systemd auto"), kAtStart),
    setting("set-proc-title", &Settings::set_proc_title, kYesNo, kAtStart),
    setting("databases", &Settings::databases, integer(1, 65'536), kAtStart),
    setting("maxmemory", &Settings::maxmemory, kSize),
    setting("maxmemory-policy", &Settings::maxmemory_policy, kEvictionPolicies),
    setting("maxmemory-clients", &Settings::maxmemory_clients, {Form::kSizeOrPercent}),
    setting("track-idle-time", &Settings::track_idle_time, kYesNo),
    setting("busy-reply-threshold lua-time-limit", &Settings::busy_reply_threshold, kCount),
    setting("lua-memory-limit", &Settings::lua_memory_limit, kSize),
    setting("compression", &Settings::compression, kYesNo),
    setting("hash-max-listpack-entries hash-max-ziplist-entries hash-max-zipmap-entries",
            &Settings::hash_max_listpack_entries, kCount),
    setting("list-max-listpack-size list-max-ziplist-size", &Settings::list_max_listpack_size, kSigned),
    setting("set-max-intset-entries", &Settings::set_max_intset_entries, kCount),
    setting("set-max-listpack-entries", &Settings::set_max_listpack_entries, kCount),
    setting("zset-max-listpack-entries zset-max-ziplist-entries", &Settings::zset_max_listpack_entries, kCount),
    setting("stream-node-max-bytes", &Settings::stream_node_max_bytes, kSize),
    setting("stream-node-max-entries", &Settings::stream_node_max_entries, kCount),
    setting("stream-idmp-duration", &Settings::stream_idmp_duration, integer(1, IdempotenceWindow::kMaxSeconds)),
    setting("stream-idmp-maxsize", &Settings::stream_idmp_maxsize, integer(1, IdempotenceWindow::kMaxSize)),
    setting("hll-sparse-max-bytes", &Settings::hll_sparse_max_bytes, kSize),
    setting("stress-store", &Settings::stress_store, kYesNo, kAtStart),
    setting("key-load-delay", &Settings::key_load_delay, integer(INT32_MIN, INT32_MAX)),

    setting("save", &Settings::save, {Form::kSavePoints}),
    setting("dbfilename", &Settings::dbfilename, kFileName, kProtected),
    setting("rdbcompression", &Settings::rdbcompression, kYesNo),
    setting("rdb-field-ttl-format", &Settings::rdb_field_ttl_format, one_of("redis valkey")),
    setting("stop-writes-on-bgsave-error", &Settings::stop_writes_on_bgsave_error, kYesNo),
    setting("load-skip", &Settings::load_skip, kList),
    setting("shutdown-on-sigint", &Settings::shutdown_on_sigint, kShutdownModes),
    setting("shutdown-on-sigterm", &Settings::shutdown_on_sigterm, kShutdownModes),
    setting("appendonly", &Settings::appendonly, kYesNo),
    setting("appendfsync", &Settings::appendfsync, one_of("everysec always no")),
    setting("appenddirname", &Settings::appenddirname, kFileName, kAtStart),
    setting("appendfilename", &Settings::appendfilename, kFileName, kAtStart),
    setting("auto-aof-rewrite-min-size", &Settings::auto_aof_rewrite_min_size, kSize),
    setting("auto-aof-rewrite-percentage", &Settings::auto_aof_rewrite_percentage, integer(0, INT32_MAX)),
    setting("aof-load-truncated", &Settings::aof_load_truncated, kYesNo),

    setting("replicaof slaveof", &Settings::replicaof, {.form = Form::kEndpoint, .words = "no one"}, kAtStart),
    setting("masterauth primaryauth", &Settings::masterauth, kText),
    setting("masteruser primaryuser", &Settings::masteruser, kText),
    setting("replica-read-only slave-read-only", &Settings::replica_read_only, kYesNo),
    setting("replica-serve-stale-data slave-serve-stale-data", &Settings::replica_serve_stale_data, kYesNo),
    setting("replica-announced", &Settings::replica_announced, kYesNo),
    setting("replica-priority slave-priority", &Settings::replica_priority, integer(0, INT32_MAX)),
    setting("replica-announce-ip slave-announce-ip", &Settings::replica_announce_ip, kText),
    setting("replica-announce-port slave-announce-port", &Settings::replica_announce_port, kPort),
    setting("repl-backlog-size", &Settings::repl_backlog_size, {Form::kSize, 1}),
    setting("repl-ping-replica-period repl-ping-slave-period", &Settings::repl_ping_replica_period,
            integer(1, INT32_MAX)),
    setting("repl-timeout", &Settings::repl_timeout, integer(1, INT32_MAX)),
    setting("min-replicas-to-write min-slaves-to-write", &Settings::min_replicas_to_write, integer(0, INT32_MAX)),
    setting("min-replicas-max-lag min-slaves-max-lag", &Settings::min_replicas_max_lag, integer(0, INT32_MAX)),
    setting("shutdown-timeout", &Settings::shutdown_timeout, integer(0, INT32_MAX)),

    setting("cluster-enabled", &Settings::cluster_enabled, kYesNo, kAtStart),
    setting("cluster-config-file", &Settings::cluster_config_file, kText, kAtStart),
    setting("cluster-port", &Settings::cluster_port, kPort, kAtStart),
    setting("cluster-databases", &Settings::cluster_databases, kCount, kAtStart),
    setting("cluster-node-timeout", &Settings::cluster_node_timeout, integer(0, INT32_MAX)),
    setting("cluster-ping-interval", &Settings::cluster_ping_interval, kCount),
    setting("cluster-link-sendbuf-limit", &Settings::cluster_link_sendbuf_limit, kSize),
    setting("cluster-require-full-coverage", &Settings::cluster_require_full_coverage, kYesNo),
    setting("cluster-allow-reads-when-down", &Settings::cluster_allow_reads_when_down, kYesNo),
    setting("cluster-allow-pubsubshard-when-down", &Settings::cluster_allow_pubsubshard_when_down, kYesNo),
    setting("cluster-allow-replica-migration", &Settings::cluster_allow_replica_migration, kYesNo),
    setting("cluster-migration-barrier", &Settings::cluster_migration_barrier, kCount),
    setting("cluster-replica-no-failover cluster-slave-no-failover", &Settings::cluster_replica_no_failover, kYesNo),
    setting("cluster-replica-validity-factor cluster-slave-validity-factor", &Settings::cluster_replica_validity_factor,
            integer(0, INT32_MAX)),
    setting("cluster-preferred-endpoint-type", &Settings::cluster_preferred_endpoint_type,
            one_of("ip hostname unknown-endpoint")),
    setting("cluster-announce-ip", &Settings::cluster_announce_ip, {Form::kAnnouncedIp}),
    setting("cluster-announce-hostname", &Settings::cluster_announce_hostname, {Form::kHostName}),
    setting("cluster-announce-human-nodename", &Settings::cluster_announce_human_nodename, {Form::kNodeName}),
    setting("cluster-announce-port", &Settings::cluster_announce_port, kPort),
    setting("cluster-announce-tls-port", &Settings::cluster_announce_tls_port, kPort),
    setting("cluster-announce-bus-port", &Settings::cluster_announce_bus_port, kPort),

    setting("tls-port", &Settings::tls_port, kPort),
    setting("tls-cert-file", &Settings::tls_cert_file, kText),
    setting("tls-key-file", &Settings::tls_key_file, kText),
    setting("tls-key-file-pass", &Settings::tls_key_file_pass, kText),
    setting("tls-client-cert-file", &Settings::tls_client_cert_file, kText),
    setting("tls-client-key-file", &Settings::tls_client_key_file, kText),
    setting("tls-client-key-file-pass", &Settings::tls_client_key_file_pass, kText),
    setting("tls-ca-cert-file", &Settings::tls_ca_cert_file, kText),
    setting("tls-ca-cert-dir", &Settings::tls_ca_cert_dir, kText),
    setting("tls-protocols", &Settings::tls_protocols, kText),
    setting("tls-ciphers", &Settings::tls_ciphers, kText),
    setting("tls-ciphersuites", &Settings::tls_ciphersuites, kText),
    setting("tls-auth-clients", &Settings::tls_auth_clients, one_of("no yes optional")),
    setting("tls-prefer-server-ciphers", &Settings::tls_prefer_server_ciphers, kYesNo),
    setting("tls-replication", &Settings::tls_replication, kYesNo),
    setting("tls-cluster", &Settings::tls_cluster, kYesNo),

    // To ignore one of these would leave its user with less safety, or less of a guarantee, than they asked for.
    lacking("oom-score-adj", one_of("no yes relative absolute"), "no", "adjusting its OOM score"),
    lacking("rdma-port", kPort, "0", "RDMA"),
    lacking("socket-mark-id", kCount, "0", "marking sockets", kAtStart),
    lacking("unixsocketgroup", kText, "", "setting the socket's group", kAtStart),
    lacking("loadmodule", kList, "", "modules", kFileOnly),
    lacking("import-mode", kYesNo, "no", "import mode"),

    // The process and its threads
    inert("always-show-logo", kYesNo, "no", kAtStart),
    inert("proc-title-template", kText, "{title} {listen-addr} {server-mode}"),
    inert("locale-collate", kText, ""),
    inert("syslog-enabled", kYesNo, "no", kAtStart),
    inert("syslog-ident", kText, "redis", kAtStart),
    inert("syslog-facility", kText, "local0", kAtStart),
    inert("log-format", one_of("legacy logfmt json"), "legacy"),
    inert("log-timestamp-format", one_of("legacy iso8601 milliseconds"), "legacy"),
    inert("hide-user-data-from-log", kYesNo, "yes"),
    inert("crash-log-enabled", kYesNo, "yes"),
    inert("crash-memcheck-enabled", kYesNo, "yes"),
    inert("ignore-warnings", kList, ""),
    inert("oom-score-adj-values", kList, "0 200 800"),
    inert("hz", kCount, "10"),
    inert("dynamic-hz", kYesNo, "yes"),
    inert("io-threads-do-reads", kYesNo, "no", kAtStart),
    inert("events-per-io-thread", kCount, "2"),
    inert("server_cpulist server-cpulist", kText, "", kAtStart),
    inert("bio_cpulist bio-cpulist", kText, "", kAtStart),
    inert("aof_rewrite_cpulist aof-rewrite-cpulist", kText, "", kAtStart),
    inert("bgsave_cpulist bgsave-cpulist", kText, "", kAtStart),
    inert("lookahead", kCount, "16"),
    inert("prefetch-batch-max-size", kCount, "16"),
    inert("max-new-connections-per-cycle", kCount, "10"),
    inert("mptcp", kYesNo, "no", kAtStart),
    inert("availability-zone", kText, ""),
    inert("extended-redis-compatibility", kYesNo, "no"),

    // Redis's encodings and allocator
    inert("hash-max-listpack-value hash-max-ziplist-value hash-max-zipmap-value", kSize, "64"),
    inert("list-max-ziplist-entries", kCount, "512", kFileOnly),
    inert("list-max-ziplist-value", kSize, "64", kFileOnly),
    inert("list-compress-depth", kCount, "0"),
    inert("set-max-listpack-value", kSize, "64"),
    inert("zset-max-listpack-value zset-max-ziplist-value", kSize, "64"),
    inert("array-slice-size", kCount, "4096"),
    inert("array-sparse-kmax", kCount, "10"),
    inert("array-sparse-kmin", kCount, "5"),
    inert("vset-force-single-threaded-execution", kYesNo, "no"),
    inert("hash-seed", kText, "", kAtStart),
    inert("activerehashing", kYesNo, "yes"),
    inert("disable-thp", kYesNo, "yes", kAtStart),
    inert("jemalloc-bg-thread", kYesNo, "yes"),
    inert("activedefrag", kYesNo, "no"),
    inert("active-defrag-cycle-max", kCount, "25"),
    inert("active-defrag-cycle-min", kCount, "1"),
    inert("active-defrag-cycle-us", kCount, "500"),
    inert("active-defrag-ignore-bytes", kSize, "104857600"),
    inert("active-defrag-max-scan-fields", kCount, "1000"),
    inert("active-defrag-threshold-lower", kCount, "10"),
    inert("active-defrag-threshold-upper", kCount, "100"),

    // Expiry, freeing and eviction
    inert("active-expire-effort", kCount, "1"),
    inert("lazyfree-lazy-eviction", kYesNo, "no"),
    inert("lazyfree-lazy-expire", kYesNo, "no"),
    inert("lazyfree-lazy-server-del", kYesNo, "no"),
    inert("lazyfree-lazy-user-del", kYesNo, "no"),
    inert("lazyfree-lazy-user-flush", kYesNo, "no"),
    inert("maxmemory-samples", kCount, "5"),
    inert("maxmemory-eviction-tenacity", kCount, "10"),
    inert("lfu-decay-time", kCount, "1"),
    inert("lfu-log-factor", kCount, "10"),

    // Snapshots and the append-only file
    inert("rdbchecksum", kYesNo, "yes", kAtStart),
    inert("rdb-del-sync-files", kYesNo, "no"),
    inert("rdb-save-incremental-fsync", kYesNo, "yes"),
    inert("rdb-version-check", one_of("strict relaxed"), "strict"),
    inert("sanitize-dump-payload", one_of("no yes clients"), "no"),
    inert("no-appendfsync-on-rewrite", kYesNo, "no"),
    inert("aof-load-corrupt-tail-max-size", kSize, "0"),
    inert("aof-rewrite-incremental-fsync", kYesNo, "yes"),
    inert("aof-timestamp-enabled", kYesNo, "no"),
    inert("aof-use-rdb-preamble", kYesNo, "yes"),

    // Replication
    inert("propagation-error-behavior", one_of("ignore panic panic-on-replicas"), "ignore"),
    inert("dual-channel-replication-enabled", kYesNo, "no"),
    inert("repl-backlog-ttl", kCount, "3600"),
    inert("loading-process-events-interval-bytes", kSize, "2097152"),
    inert("rdb-key-save-delay", kSigned, "0"),
    inert("repl-disable-tcp-nodelay", kYesNo, "no"),
    inert("repl-diskless-load", one_of("disabled on-empty-db swapdb flushdb flush-before-load"), "disabled"),
    inert("repl-diskless-sync", kYesNo, "yes"),
    inert("repl-diskless-sync-delay", kCount, "5"),
    inert("repl-diskless-sync-max-replicas", kCount, "0"),
    inert("repl-mptcp", kYesNo, "no", kAtStart),
    inert("replica-full-sync-buffer-limit", kSize, "0"),
    inert("replica-ignore-disk-write-errors", kYesNo, "no"),
    inert("replica-ignore-maxmemory slave-ignore-maxmemory", kYesNo, "yes"),
    inert("replica-lazy-flush slave-lazy-flush", kYesNo, "no"),

    // What Redis 8 and Valkey add to Cluster
    inert("cluster-announce-client-ipv4", kText, ""),
    inert("cluster-announce-client-ipv6", kText, ""),
    inert("cluster-announce-client-port", kPort, "0"),
    inert("cluster-announce-client-tls-port", kPort, "0"),
    inert("cluster-blacklist-ttl", kCount, "60"),
    inert("cluster-compatibility-sample-ratio", kCount, "0"),
    inert("cluster-config-save-behavior", one_of("sync best-effort"), "sync"),
    inert("cluster-manual-failover-timeout", kCount, "5000"),
    inert("cluster-slot-migration-handoff-max-lag-bytes", kSize, "1048576"),
    inert("cluster-slot-migration-log-max-len", kCount, "1000"),
    inert("cluster-slot-migration-write-pause-timeout", kCount, "10000"),
    inert("cluster-slot-stats-enabled", kList, "no"),
    inert("slot-migration-max-failover-repl-bytes", kSize, "0"),

    // TLS and RDMA
    inert("tls-auth-clients-user", kText, "off"),
    inert("tls-auto-reload-interval", kCount, "0"),
    inert("tls-dh-params-file", kText, ""),
    inert("tls-session-cache-size", kCount, "20480"),
    inert("tls-session-cache-timeout", kCount, "300"),
    inert("tls-session-caching", kYesNo, "yes"),
    inert("max-new-tls-connections-per-cycle", kCount, "1"),
    inert("rdma-bind", kList, ""),
    inert("rdma-completion-vector", kSigned, "-1", kAtStart),
    inert("rdma-rx-size", kSize, "1048576", kAtStart),

    // Commands that Sardine does not have
    inert("enable-module-command", one_of("no yes local"), "no", kAtStart),
    inert("lua-replicate-commands", kYesNo, "yes", kFileOnly),
    inert("key-memory-histograms", kYesNo, "no"),
    inert("slowlog-entry-max-argc", kCount, "32"),
    inert("slowlog-entry-max-string-len", kCount, "128"),
    inert("commandlog-large-reply-max-len", kCount, "128"),
    inert("commandlog-large-request-max-len", kCount, "128"),
    inert("commandlog-reply-larger-than", kSigned, "1048576"),
    inert("commandlog-request-larger-than", kSigned, "1048576"),
};

}  // namespace

std::span<const Directive> directives() { return kDirectives; }

}  // namespace sardine::config
