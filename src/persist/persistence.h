#pragma once

#include "persist/append_log.h"
#include "persist/loader.h"
#include "persist/snapshot.h"

namespace sardine {

// Keeps the data on disk: loads it, logs writes, and takes snapshots, one at a time.
class Persistence final : public WriteGate {
 public:
  enum class Purpose : uint8_t { kDump, kLogBase, kReplica };

  // For one purpose's snapshots.
  struct Record {
    bool scheduled = false;
    uint64_t count = 0;
    uint64_t failures_in_a_row = 0;
    int64_t last_seconds = -1;
    int64_t retry_at_us = 0;
  };

  Persistence(Engine& engine, FileSystem& files);
  Persistence(const Persistence&) = delete;
  Persistence& operator=(const Persistence&) = delete;
  ~Persistence() override;

  // Snapshots record the position that this returns, if it returns one.
  void use_position(std::function<std::optional<StreamPosition>()> position) { position_ = std::move(position); }
  void use_libraries(Libraries& libraries) { libraries_ = &libraries; }

  // These throw std::runtime_error. The first claims the files that the settings will write.
  void claim_files();
  // Loads the newest data, and starts the log if it is on. Returns false if the server was stopped meanwhile.
  bool start();
  // Replaces all data with a dump's. It is read through first, so that a file that is damaged, or has a type that
  // Sardine lacks, costs nothing. If it still fails, there is no data.
  enum class Source : uint8_t { kOwnDump, kPrimary };
  rdb::Reader::Notes reload(const std::string& path, Source source);
  // What reload() throws if it was cut short through no fault of the dump.
  struct Stopping : std::runtime_error {
    Stopping() : std::runtime_error("the server is stopping") {}
  };
  void apply_settings(const Settings& previous);

  // Call before sending replies. Returns false if the log does not have the writes so far as appendfsync promises.
  bool commit();
  // Call at each turn of the loop, and while is_busy() every millisecond or so, resuming held sessions afterwards.
  void poll();
  bool is_busy() const { return job_ != nullptr || holds_writes_; }

  bool holds_writes() override { return holds_writes_; }
  Bytes refusal(size_t bytes) override;

  // These return whether they worked, and log why not. begin() needs there to be no snapshot running.
  bool save();
  bool begin(Purpose purpose);
  // If this fails, the server should stay up, as it holds the only copy of some data.
  struct StopOptions {
    bool save;
    bool nosave;
    bool force;
  };
  bool prepare_to_stop(StopOptions options);
  void cancel(Purpose purpose) {
    if (running() == purpose) end_job();
  }
  void schedule(Purpose purpose) { record_of(purpose).scheduled = true; }
  // Returns whether it was scheduled.
  bool unschedule(Purpose purpose) { return std::exchange(record_of(purpose).scheduled, false); }
  // With save points, FLUSHALL reaches the dump before its reply is sent, or else after the running snapshot.
  void note_flush_of_all() { flushed_all_ = true; }

  // A snapshot for a replica, written to `path`, which `commit` must open or rename. `done` is told whether it worked.
  void begin_for_replica(std::string path, rdb::Reader::Notes notes, std::function<void()> commit,
                         std::function<void(bool)> done, int version);

  // The oldest format that can hold the data.
  int dump_version();
  int field_deadline_version() const;

  std::optional<Purpose> running() const { return job_ ? std::optional(job_->purpose) : std::nullopt; }
  int64_t running_seconds() const;
  Record& record_of(Purpose purpose) { return records_[static_cast<size_t>(purpose)]; }
  uint64_t unsaved_changes() const { return engine_.stats().changes - changes_at_last_save_; }
  int64_t last_save_seconds() const { return last_save_us_ / kSecondUs; }
  bool is_loading() const { return loading_; }
  const LoadProgress& load_progress() const { return progress_; }
  // How much of Effects::log is durable, if the log is whole.
  std::optional<uint64_t> synced_log_offset();
  // Starts a sync now, whatever appendfsync says.
  void hurry_sync();

  // Why the log cannot take writes, if it cannot.
  Bytes log_error();
  AppendLog& log() { return log_; }
  FileSystem& files() { return files_; }

 private:
  struct Job {
    Purpose purpose;
    int64_t started_us;
    uint64_t changes;
    std::function<void(bool)> done;
    std::unique_ptr<SnapshotFile> file;
    std::unique_ptr<Snapshot> snapshot;
  };

  void claim(Purpose purpose);
  void open_log(bool can_resume, Loader& loader);
  void launch_dump(Snapshot::Header header);
  void launch(Purpose purpose, std::string path, Snapshot::Header header, std::function<void()> commit);
  bool finish_job(FunctionRef<void()> pause);
  bool end_job();
  void note_outcome(Purpose purpose, Bytes error);
  void begin_what_is_due();
  bool wants_dump() const;
  bool wants_rewrite();
  void update_refusal();

  Engine& engine_;
  FileSystem& files_;
  Libraries* libraries_ = nullptr;
  // By the path of the file claimed.
  std::map<std::string, std::unique_ptr<File>> claims_;
  std::function<std::optional<StreamPosition>()> position_;
  // By path, the dumps whose data this server has had. No other is overwritten.
  std::map<std::string, std::optional<FileStatus>> known_dumps_;
  Origin origin_;
  AppendLog log_;
  std::unique_ptr<Job> job_;
  std::array<Record, 3> records_;
  LoadProgress progress_;
  bool loading_ = false;
  bool started_ = false;
  bool flushed_all_ = false;
  bool holds_writes_ = false;
  // The log has failed beyond retrying, and has not been rewritten yet.
  std::string log_failure_;
  std::string refusal_;
  uint64_t changes_at_last_save_ = 0;
  int64_t last_save_us_;
  int64_t next_check_us_ = 0;
};

}  // namespace sardine
