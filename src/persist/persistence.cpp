// This file has starting, stopping and the gate for writes. persistence_snapshots.cpp has the rest of the class.
#include "persist/persistence.h"

#include <fmt/core.h>

#include "base/log.h"
#include "persist/startup.h"

namespace sardine {
namespace {

constexpr int64_t kCheckPeriodUs = 100'000;
// A command may add this much to the log beyond its own words.
constexpr size_t kFramingBytes = 1024;

// Truncates a file of the log. Damage can look like a file that was cut short, so the dropped bytes are kept beside the
// log until the next truncation.
void cut_off(FileSystem& files, const std::string& path, uint64_t size) {
  const auto log = files.open(path, FileSystem::Mode::kAppend);
  const std::string kept_path = path.substr(0, path.rfind('/')) + "/cut-off-tail";
  try {
    const auto kept = files.open(kept_path, FileSystem::Mode::kReplace);
    std::string piece(size_t{64} * 1024, '\0');
    for (uint64_t offset = size; const size_t count = log->read(offset, piece); offset += count) {
      kept->append({piece.data(), count});
    }
    log::notice("The dropped bytes are kept in " + kept_path);
  } catch (const std::system_error& error) {
    log::warning(error.what());
  }
  log->truncate(size);
}

// Sets a flag for as long as it lives.
class ScopedFlag {
 public:
  explicit ScopedFlag(bool& flag) : flag_(flag) { flag_ = true; }
  ScopedFlag(const ScopedFlag&) = delete;
  ScopedFlag& operator=(const ScopedFlag&) = delete;
  ~ScopedFlag() { flag_ = false; }

 private:
  bool& flag_;
};

}  // namespace

Persistence::Persistence(Engine& engine, Keyspace& keyspace, FileSystem& files)
    : engine_(engine),
      keyspace_(keyspace),
      files_(files),
      log_(keyspace, files),
      last_save_us_(keyspace.clock.unix_us()) {}

Persistence::~Persistence() { engine_.set_write_gate(nullptr); }

void Persistence::claim_files() {
  // Another server's dump beside this one's log could pass for the newer of the two.
  if (!keyspace_.settings.save.empty() || keyspace_.settings.appendonly) claim(Purpose::kDump);
  if (keyspace_.settings.appendonly) claim(Purpose::kLogBase);
}

void Persistence::claim(Purpose purpose) {
  const Paths paths(keyspace_.settings);
  const std::string& path = purpose == Purpose::kDump ? paths.dump : paths.manifest;
  if (claims_.contains(path)) return;
  auto claimed = files_.claim(paths.folder, paths.relative(path));
  if (!claimed) throw std::runtime_error(fmt::format("another server is using {}. Give each its own `dir`", path));
  claims_.emplace(path, std::move(claimed));
}

bool Persistence::start() {
  const int64_t started_us = keyspace_.clock.steady_us();
  try {
    const ScopedFlag loading(loading_);
    Loader loader(engine_, keyspace_, files_, libraries_, progress_);
    const Start start = load_newest(keyspace_.settings, files_, loader, progress_);
    origin_ = {start.origin.history, start.origin.taken_us};
    if (origin_.history.empty()) origin_.history = fmt::format("{:016x}", keyspace_.random.next());
    if (start.log) log_.adopt(*start.log);
    if (start.dump) known_dumps_[Paths(keyspace_.settings).dump] = start.dump->file;
    changes_at_last_save_ = keyspace_.changes;
    if (keyspace_.settings.appendonly) {
      if (start.cut_tail && start.can_resume_log) cut_off(files_, start.cut_tail->first, start.cut_tail->second);
      open_log(start.can_resume_log, loader);
      if (start.dump) start.dump->write(files_, Paths(keyspace_.settings));
    }
  } catch (const Loader::Interrupted&) {
    return false;
  }
  if (progress_.total_bytes > 0) {
    size_t keys = 0;
    for (Database& database : keyspace_.databases) keys += database.table().size();
    log::notice(fmt::format("Loaded {} keys in {:.3f} seconds", keys,
                            static_cast<double>(keyspace_.clock.steady_us() - started_us) / 1e6));
  }
  if (progress_.is_from_valkey && dump_version() == rdb::kFieldDeadlineVersion) {
    log::warning(
        "Fields have TTLs, so Valkey will not load what Sardine saves. For that, set rdb-field-ttl-format valkey");
  }
  flushed_all_ = false;
  started_ = true;
  engine_.set_write_gate(this);
  return true;
}

void Persistence::open_log(bool can_resume, Loader& loader) {
  if (can_resume) return log_.resume();
  if (!begin(Purpose::kLogBase) || !finish_job([&] { loader.pause(); })) {
    throw std::runtime_error(fmt::format("cannot start the log in {}: {}. Choose another `dir`, or set appendonly no",
                                         Paths(keyspace_.settings).log_folder, log_failure_));
  }
}

rdb::Reader::AuxiliaryFields Persistence::reload(const std::string& path, Source source) {
  const ScopedFlag loading(loading_);
  progress_ = {.total_bytes = 2 * files_.status(path).value_or(FileStatus{}).size};
  Loader loader(engine_, keyspace_, files_, libraries_, progress_);
  const auto clear = [&] {
    for (Database& database : keyspace_.databases) database.flush();
    keyspace_.uses.recent.clear();
    keyspace_.storage.disposal.finish();
    // The next data will need the memory, in blocks of other sizes.
    while (keyspace_.storage.arena.gap_bytes() > 0) keyspace_.storage.arena.compact();
    if (libraries_ != nullptr) libraries_->clear();
  };
  try {
    loader.check_dump(path);
    if (job_) end_job();
    log_.close();
    // Until the new data is whole, it must not be saved over the old.
    started_ = false;
    clear();
    loader.stay_within_limit(source == Source::kPrimary);
    auto notes = loader.load_dump(path, Loader::ExpiredKeys::kKeep);
    loader.stay_within_limit(false);
    if (source == Source::kOwnDump) known_dumps_[path] = files_.status(path);
    started_ = true;
    if (keyspace_.settings.appendonly && begin(Purpose::kLogBase)) finish_job([&] { loader.pause(); });
    keyspace_.changes += progress_.loaded_keys;
    return notes;
  } catch (const Loader::Interrupted&) {
    throw Stopping();
  } catch (const std::runtime_error&) {
    if (!started_) {
      started_ = true;
      clear();
    }
    throw;
  }
}

void Persistence::apply_settings(const Settings& previous) {
  const Settings& settings = keyspace_.settings;
  const bool moves = settings.dir != previous.dir;
  if ((loading_ || engine_.is_serving_others()) && (moves || settings.appendonly != previous.appendonly)) {
    throw std::runtime_error("it cannot be changed while data is loading");
  }
  if (moves && (log_.file() != nullptr || job_)) {
    throw std::runtime_error("it cannot be changed while the log is on or a snapshot is running");
  }
  claim_files();
  const Paths paths(settings);
  std::erase_if(claims_,
                [&](const auto& claim) { return !job_ && claim.first != paths.dump && claim.first != paths.manifest; });
  if (moves) log_.adopt({});

  if (settings.appendonly && !previous.appendonly) {
    // A rewrite that began with the log off has no increment to follow it.
    cancel(Purpose::kLogBase);
    record_of(Purpose::kLogBase) = {.scheduled = true, .count = record_of(Purpose::kLogBase).count};
  } else if (!settings.appendonly && previous.appendonly) {
    cancel(Purpose::kLogBase);
    log_.close();
    log_failure_.clear();
    record_of(Purpose::kLogBase).scheduled = false;
  }
  update_refusal();
}

bool Persistence::commit() {
  if (flushed_all_ && !engine_.is_serving_others()) {
    flushed_all_ = false;
    if (!keyspace_.settings.save.empty() && !job_) save();
    if (!keyspace_.settings.save.empty() && job_ && !log_.is_current()) schedule(Purpose::kDump);
  }
  LogFile* file = log_.file();
  if (file == nullptr) return true;
  keyspace_.effects.log.flush();
  const bool always = keyspace_.settings.appendfsync == "always";
  if (always) file->sync();
  if (file->error().empty()) return true;
  update_refusal();
  return always ? file->unsynced_bytes() == 0 : file->unwritten_bytes() == 0;
}

void Persistence::poll() {
  if (!started_ || loading_) return;
  commit();
  if (LogFile* file = log_.file()) file->poll(keyspace_.settings.appendfsync == "everysec");
  holds_writes_ = log_.file() != nullptr && log_.file()->is_lagging();
  if (engine_.is_serving_others()) return;
  if (job_ && job_->file->has_ended()) end_job();

  const bool any_scheduled = std::ranges::any_of(records_, &Record::scheduled);
  const int64_t now_us = keyspace_.clock.steady_us();
  if (now_us < next_check_us_ && !any_scheduled) return;
  next_check_us_ = now_us + kCheckPeriodUs;
  if (LogFile* file = log_.file()) file->retry();
  update_refusal();
  if (!job_) begin_what_is_due();
}

Bytes Persistence::refusal(size_t bytes) {
  LogFile* file = log_.file();
  if (refusal_.empty() && file != nullptr &&
      !file->has_room(keyspace_.effects.log.pending_bytes() + bytes + kFramingBytes)) {
    update_refusal();
  }
  return refusal_;
}

std::optional<uint64_t> Persistence::synced_log_offset() {
  if (!log_.is_current()) return std::nullopt;
  const EffectStream& stream = keyspace_.effects.log;
  return stream.offset() - std::min(stream.offset(), stream.pending_bytes() + log_.file()->unsynced_bytes());
}

void Persistence::hurry_sync() {
  if (LogFile* file = log_.file()) file->begin_sync();
}

Bytes Persistence::log_error() {
  const LogFile* file = log_.file();
  if (file != nullptr && file->has_sync_failed()) log_failure_ = file->error();
  return !log_failure_.empty() || file == nullptr ? log_failure_ : file->error();
}

void Persistence::update_refusal() {
  const Settings& settings = keyspace_.settings;
  const bool save_failed = record_of(Purpose::kDump).failures_in_a_row > 0;

  std::string refusal;
  if (!log_error().empty() && settings.appendonly) {
    refusal = fmt::format("MISCONF Errors writing to the AOF file: {}", log_error());
  } else if (save_failed && settings.stop_writes_on_bgsave_error && !settings.save.empty()) {
    refusal =
        "MISCONF The last snapshot could not be saved, so writes are refused until one is "
        "(stop-writes-on-bgsave-error). The server's log has the reason.";
  }
  if (refusal == refusal_) return;
  log::warning(refusal.empty() ? "Writes are accepted again" : "Refusing writes: " + refusal);
  refusal_ = std::move(refusal);
}

bool Persistence::prepare_to_stop(StopOptions options) {
  if (!started_) return true;
  const bool saves = options.save || (!options.nosave && !keyspace_.settings.save.empty());
  // A script that is cut short has done only part of its work, which must reach neither the dump nor the log.
  if (engine_.is_serving_others() && !loading_) {
    if (saves && !log_.is_current() && !options.force) {
      log::warning("Not stopping, as the data cannot be saved while a script runs");
      return false;
    }
    log_.close();
    return true;
  }
  // Nothing on disk says that a slot has been dropped, so its keys would come back at the next start.
  if (keyspace_.is_dropping_slots() && !loading_)
    keyspace_.databases[0].remove_all_in_slots(keyspace_.slots->dropped());
  bool logged = true;
  if (keyspace_.settings.appendonly && !log_.is_current()) {
    if (job_ && running() != Purpose::kLogBase) end_job();
    logged = (job_ || begin(Purpose::kLogBase)) && finish_job([] {});
  }
  if (job_) end_job();
  if (LogFile* file = log_.file()) {
    keyspace_.effects.log.flush();
    file->sync();
    logged = logged && !file->has_sync_failed();
  }
  if ((saves ? save() : logged || options.nosave) || options.force) return true;
  log::warning("Not stopping, as the data could not be saved. SHUTDOWN NOSAVE stops regardless");
  return false;
}

}  // namespace sardine
