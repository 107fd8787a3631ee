#include "commands/info/info.h"
#include "commands/services.h"
#include "persist/persistence.h"

namespace sardine {
namespace {

using enum Persistence::Purpose;

Bytes status(bool ok) { return ok ? "ok" : "err"; }

void write_load_progress(const LoadProgress& progress, int64_t now_ms, InfoText& out) {
  const double share = static_cast<double>(progress.loaded_bytes + 1) / static_cast<double>(progress.total_bytes + 1);
  const double seconds = static_cast<double>(now_ms - progress.started_ms) / 1000;
  out.field("loading_start_time", progress.started_ms / 1000);
  out.field("loading_total_bytes", progress.total_bytes);
  out.field("loading_loaded_bytes", progress.loaded_bytes);
  out.field("loading_loaded_perc", fmt::format("{:.2f}", 100 * share));
  out.field("loading_eta_seconds", static_cast<int64_t>(seconds / share - seconds));
}

}  // namespace

void write_persistence_info(const Call& c, InfoText& out) {
  Persistence& persistence = *c.services->persistence;
  const auto running = persistence.running();
  const bool saving = running == kDump || running == kReplica;
  const Persistence::Record& dumps = persistence.record_of(kDump);
  const Persistence::Record& rewrites = persistence.record_of(kLogBase);
  const LogFile* log = persistence.log().file();

  out.field("loading", int{persistence.is_loading()});
  out.field("async_loading", 0);
  out.field("rdb_changes_since_last_save", persistence.unsaved_changes());
  out.field("rdb_bgsave_in_progress", int{saving});
  out.field("rdb_last_save_time", persistence.last_save_seconds());
  out.field("rdb_last_bgsave_status", status(dumps.failures_in_a_row == 0));
  out.field("rdb_last_bgsave_time_sec", dumps.last_seconds);
  out.field("rdb_current_bgsave_time_sec", saving ? persistence.running_seconds() : -1);
  out.field("rdb_saves", dumps.count);
  out.field("rdb_last_load_keys_expired", persistence.load_progress().expired_keys);
  out.field("rdb_last_load_keys_loaded", persistence.load_progress().loaded_keys);
  out.field("aof_enabled", int{c.settings().appendonly});
  out.field("aof_rewrite_in_progress", int{running == kLogBase});
  out.field("aof_rewrite_scheduled", int{rewrites.scheduled});
  out.field("aof_last_rewrite_time_sec", rewrites.last_seconds);
  out.field("aof_current_rewrite_time_sec", running == kLogBase ? persistence.running_seconds() : -1);
  out.field("aof_last_bgrewrite_status", status(rewrites.failures_in_a_row == 0));
  out.field("aof_rewrites", rewrites.count);
  out.field("aof_rewrites_consecutive_failures", rewrites.failures_in_a_row);
  out.field("aof_last_write_status", status(persistence.log_error().empty()));
  if (log != nullptr) {
    out.field("aof_current_size", persistence.log().total_bytes());
    out.field("aof_base_size", persistence.log().base_bytes());
    out.field("aof_buffer_length", log->unwritten_bytes());
    out.field("aof_unsynced_bytes", log->unsynced_bytes());
  }
  if (persistence.is_loading()) {
    write_load_progress(persistence.load_progress(), c.keyspace.clock.unix_us() / 1000, out);
  }
}

}  // namespace sardine
