#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include "base/log.h"
#include "base/version.h"
#include "persist/persistence.h"

namespace sardine {
namespace {

using Purpose = Persistence::Purpose;

// A try that fails may have written most of a snapshot, so the pause before the next is in proportion.
constexpr int64_t kRestPerFailedWork = 4;
constexpr uint64_t kMaxDoublings = 9;

Bytes name_of(Purpose purpose) {
  constexpr std::array<Bytes, 3> kNames = {"the dump", "the log's new base", "a replica's snapshot"};
  return kNames[static_cast<size_t>(purpose)];
}

}  // namespace

int Persistence::field_deadline_version() const {
  return keyspace_.settings.rdb_field_ttl_format == "valkey" ? rdb::kValkeyVersion : rdb::kFieldDeadlineVersion;
}

int Persistence::dump_version() {
  const auto& newer = keyspace_.storage.newer_stream_state;
  if (newer.lasting > 0 || keyspace_.now.unix_ms() < newer.until_ms) return rdb::kReleasedEntryVersion;
  const bool needed = std::ranges::any_of(keyspace_.databases, &Database::has_field_deadlines);
  return needed ? field_deadline_version() : rdb::kCommonVersion;
}

bool Persistence::begin(Purpose purpose) {
  record_of(purpose).scheduled = false;
  try {
    claim(purpose);
    const Paths paths(keyspace_.settings);
    Snapshot::Header header = {.version = dump_version()};
    origin_.taken_us = std::max(origin_.taken_us + 1, keyspace_.clock.unix_us());
    origin_.was_logged = log_.is_current();
    origin_.dump_name = keyspace_.settings.dbfilename;
    const bool notes_log_end = purpose == Purpose::kDump && origin_.was_logged;
    origin_.log_end_name = notes_log_end ? log_.last_increment_name() : "";
    origin_.log_end_bytes = notes_log_end ? log_.last_increment_bytes() : 0;
    origin_.add_to(header.notes);
    // While data is being loaded, the position does not describe it.
    if (const auto position = position_ && !loading_ ? position_() : std::nullopt) position->add_to(header.notes);
    if (purpose == Purpose::kDump) {
      launch_dump(std::move(header));
    } else {
      header.notes["aof-base"] = "1";
      std::function<void()> commit = log_.begin_rewrite();
      absl::Cleanup give_up = [&] { log_.end_rewrite(false); };
      launch(purpose, paths.temporary_base, std::move(header), std::move(commit));
      std::move(give_up).Cancel();
      job_->done = [this](bool committed) { log_.end_rewrite(committed); };
      // Writes from now on would follow missing ones in the log, and would count only once the new base is there.
      if (origin_.was_logged && !log_.is_current()) log_failure_ = "the log's end could not be written";
      update_refusal();
    }
  } catch (const std::runtime_error& error) {
    record_of(purpose).retry_at_us = keyspace_.clock.steady_us() + kSecondUs;
    note_outcome(purpose, error.what());
  }
  return job_ != nullptr;
}

void Persistence::launch_dump(Snapshot::Header header) {
  const Paths paths(keyspace_.settings);
  // Nothing else uses this entry while the snapshot's thread may.
  std::optional<FileStatus>& known = known_dumps_[paths.dump];
  const bool has_log = log_.is_current();
  launch(Purpose::kDump, paths.temporary_dump, std::move(header),
         [&files = files_, paths, &known, has_log, taken_us = origin_.taken_us] {
           const FileStatus written = files.status(paths.temporary_dump).value();
           keep_unknown_dump(files, paths.dump, known);
           files.rename(paths.temporary_dump, paths.dump);
           known = written;
           files.sync_folder(paths.folder);
           if (has_log) DumpRecord{taken_us, written}.write(files, paths);
         });
}

void Persistence::begin_for_replica(std::string path, rdb::Reader::AuxiliaryFields notes, std::function<void()> commit,
                                    std::function<void(bool)> done, int version) {
  Origin::add_time_to(notes, keyspace_.clock.unix_us());
  launch(Purpose::kReplica, std::move(path), {version, std::move(notes)}, std::move(commit));
  job_->done = std::move(done);
}

void Persistence::launch(Purpose purpose, std::string path, Snapshot::Header header, std::function<void()> commit) {
  header.notes["redis-ver"] = kRedisVersion;
  header.notes["sardine-ver"] = sardine_version();
  if (libraries_ != nullptr) header.libraries = libraries_->sources();
  const std::string spool_path = path + ".spool";
  auto file = std::make_unique<SnapshotFile>(files_, std::move(path), std::move(commit));
  auto snapshot = std::make_unique<Snapshot>(keyspace_, header, *file, files_, spool_path);
  job_ = std::make_unique<Job>(
      Job{purpose, keyspace_.clock.steady_us(), keyspace_.changes, {}, std::move(file), std::move(snapshot)});
  log::verbose(fmt::format("Writing {}", name_of(purpose)));
}

bool Persistence::save() {
  finish_job([] {});
  return begin(Purpose::kDump) && finish_job([] {});
}

bool Persistence::finish_job(FunctionRef<void()> pause) {
  // A client that is served meanwhile may stop the server, which ends the job.
  for (; job_ && !job_->file->has_ended(); pause()) {
    if (!job_->snapshot->step()) std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return job_ && end_job();
}

// A job that has not ended is cancelled, which does not count as a failure.
bool Persistence::end_job() {
  const std::unique_ptr<Job> job = std::move(job_);
  const bool cancelled = !job->file->has_ended();
  job->snapshot.reset();
  const std::string& error = job->file->stop();
  if (job->done) job->done(error.empty());
  if (cancelled && !error.empty()) return false;

  const int64_t now_us = keyspace_.clock.steady_us();
  Record& record = record_of(job->purpose);
  record.last_seconds = (now_us - job->started_us) / kSecondUs;
  // Each failed rewrite of a working log adds an increment to it, and no write waits for such a rewrite. So the pause
  // doubles with each failure.
  const bool can_wait = job->purpose == Purpose::kLogBase && log_.is_current();
  const int64_t rest_us = kSecondUs << (can_wait ? std::min(record.failures_in_a_row, kMaxDoublings) : 0);
  record.retry_at_us = error.empty() ? 0 : now_us + rest_us + kRestPerFailedWork * (now_us - job->started_us);
  if (error.empty() && job->purpose == Purpose::kDump) {
    changes_at_last_save_ = job->changes;
    last_save_us_ = keyspace_.clock.unix_us();
  }
  note_outcome(job->purpose, error);
  return error.empty();
}

void Persistence::note_outcome(Purpose purpose, Bytes error) {
  Record& record = record_of(purpose);
  if (error.empty()) {
    ++record.count;
    record.failures_in_a_row = 0;
    log::notice(fmt::format("Wrote {}", name_of(purpose)));
  } else {
    ++record.failures_in_a_row;
    if (std::has_single_bit(record.failures_in_a_row)) {
      log::warning(fmt::format("Could not write {}: {}", name_of(purpose), error));
    }
  }
  if (purpose == Purpose::kLogBase && (error.empty() || !log_.is_current())) log_failure_ = error;
  update_refusal();
}

int64_t Persistence::running_seconds() const {
  return job_ ? (keyspace_.clock.steady_us() - job_->started_us) / kSecondUs : -1;
}

void Persistence::begin_what_is_due() {
  const int64_t now_us = keyspace_.clock.steady_us();
  const Record& rewrites = record_of(Purpose::kLogBase);
  const Record& dumps = record_of(Purpose::kDump);
  if (rewrites.scheduled || (now_us >= rewrites.retry_at_us && wants_rewrite())) {
    begin(Purpose::kLogBase);
  } else if (dumps.scheduled || (now_us >= dumps.retry_at_us && wants_dump())) {
    begin(Purpose::kDump);
  }
}

bool Persistence::wants_dump() const {
  const std::vector<std::string>& points = keyspace_.settings.save;
  const int64_t seconds = (keyspace_.clock.unix_us() - last_save_us_) / kSecondUs;
  for (size_t i = 0; i < points.size(); i += 2) {
    if (seconds >= std::stoll(points[i]) && unsaved_changes() >= std::stoull(points[i + 1])) return true;
  }
  return !points.empty() && records_[static_cast<size_t>(Purpose::kDump)].failures_in_a_row > 0;
}

bool Persistence::wants_rewrite() {
  const Settings& settings = keyspace_.settings;
  if (!settings.appendonly) return false;
  if (!log_.is_current()) return true;
  const auto growth = static_cast<double>(log_.total_bytes() - log_.base_bytes());
  // On a full disk, a rewrite would only take the room that the log needs to go on.
  return log_.file()->error().empty() && settings.auto_aof_rewrite_percentage > 0 &&
         std::cmp_greater(log_.total_bytes(), settings.auto_aof_rewrite_min_size) &&
         100 * growth >=
             static_cast<double>(settings.auto_aof_rewrite_percentage) * static_cast<double>(log_.base_bytes());
}

}  // namespace sardine
