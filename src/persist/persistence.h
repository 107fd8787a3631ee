#pragma once

#include "persist/append_log.h"
#include "persist/loader.h"
#include "persist/snapshot.h"

namespace sardine {

// Keeps the data on disk: loads it, logs writes, and takes snapshots, one at a time.
class Persistence final : public WriteGate {
 public:
  // Says what a snapshot is taken for.
  enum class Purpose : uint8_t { kDump, kLogBase, kReplica };

  // Holds the state and the statistics of the snapshots for one purpose.
  struct Record {
    bool scheduled = false;
    // This is how many have succeeded.
    uint64_t count = 0;
    uint64_t failures_in_a_row = 0;
    int64_t last_seconds = -1;  // How long the last one took, or -1 if none has ended.
    // After a failure, no automatic snapshot starts before this time.
    int64_t retry_at_us = 0;
  };

  Persistence(Engine& engine, Keyspace& keyspace, FileSystem& files);
  Persistence(const Persistence&) = delete;
  Persistence& operator=(const Persistence&) = delete;
  ~Persistence() override;

  // Sets the function that gives a replica's position in its primary's replication stream. Snapshots record what it
  // returns.
  void use_position(std::function<std::optional<StreamPosition>()> position) { position_ = std::move(position); }
  // Sets the function libraries to save and load with the data. They must outlive their use here.
  void use_libraries(Libraries& libraries) { libraries_ = &libraries; }

  // Claims the files that the settings will have this server write. Throws std::runtime_error if another server is
  // using them.
  void claim_files();
  // Loads the newest data, and starts the log if it is on. Returns false if the server was stopped meanwhile. Throws
  // std::runtime_error.
  bool start();
  enum class Source : uint8_t { kOwnDump, kPrimary };
  // Replaces all data with a dump's, and returns the dump's auxiliary fields. Throws std::runtime_error. The dump is
  // read through first, so a file that is damaged, or has a type that Sardine lacks, leaves the old data in place. If
  // the load fails after that, the server is left with no data. A primary's dump must fit in maxmemory.
  rdb::Reader::AuxiliaryFields reload(const std::string& path, Source source);
  // reload() throws this if it is cut short through no fault of the dump.
  struct Stopping : std::runtime_error {
    Stopping() : std::runtime_error("the server is stopping") {}
  };
  // Acts on the settings that differ from `previous`. Throws std::runtime_error if a change cannot be made now.
  void apply_settings(const Settings& previous);

  // Passes the writes so far to the log. Call it before sending replies. Returns false if the log does not hold those
  // writes as safely as `appendfsync` promises.
  bool commit();
  // Syncs the log to disk, and starts and ends snapshots, as they fall due. Call it at each turn of the event loop, and
  // every millisecond or so while is_busy(). Resume held sessions afterwards.
  void poll();
  bool is_busy() const { return job_ != nullptr || holds_writes_; }

  // Returns whether writes must wait, because syncing the log has fallen behind.
  bool holds_writes() override { return holds_writes_; }
  // Returns the error with which to refuse a write of this size, or an empty view. The view is good until the next call
  // of a function that is not const.
  Bytes refusal(size_t bytes) override;

  // Writes a dump and waits for it, after finishing any running snapshot. Returns whether that worked, and logs the
  // reason if not.
  bool save();
  // Starts a dump or a rewrite of the log in the background. No snapshot may be running. Returns whether it started,
  // and logs the reason if not.
  bool begin(Purpose purpose);
  // These are the options of SHUTDOWN.
  struct StopOptions {
    bool save;
    bool nosave;
    bool force;
  };
  // Saves the data or syncs the log, as the settings and the options ask. If this returns false the server should stay
  // up, since it holds the only copy of some data.
  bool prepare_to_stop(StopOptions options);
  // Cancels the running snapshot if it has this purpose.
  void cancel(Purpose purpose) {
    if (running() == purpose) end_job();
  }
  // Has poll() start a snapshot for this purpose once none is running.
  void schedule(Purpose purpose) { record_of(purpose).scheduled = true; }
  // Undoes schedule(), and returns whether a snapshot was scheduled.
  bool unschedule(Purpose purpose) {
    Record& record = record_of(purpose);
    const bool was_scheduled = record.scheduled;
    record.scheduled = false;
    return was_scheduled;
  }
  // Notes that FLUSHALL has run. If there are save points, a dump is written before the reply is sent. If a snapshot is
  // running then, the dump is scheduled to follow it instead, or is skipped if the log is current and so holds the
  // flush.
  void note_flush_of_all() { flushed_all_ = true; }

  // Starts writing a snapshot for a replica to `path`. No snapshot may be running. `commit` must open or rename the
  // finished file, which is then removed, and `done` is told whether all of that worked. Throws std::system_error.
  void begin_for_replica(std::string path, rdb::Reader::AuxiliaryFields notes, std::function<void()> commit,
                         std::function<void(bool)> done, int version);

  // Returns the oldest version of the dump format that can hold the data.
  int dump_version();
  // Returns the dump version that `rdb-field-ttl-format` chooses for data in which hash fields have deadlines.
  int field_deadline_version() const;

  // Returns the purpose of the running snapshot, if there is one.
  std::optional<Purpose> running() const { return job_ ? std::optional(job_->purpose) : std::nullopt; }
  // Returns how long the running snapshot has taken so far, or -1 if there is none.
  int64_t running_seconds() const;
  Record& record_of(Purpose purpose) { return records_[static_cast<size_t>(purpose)]; }
  uint64_t unsaved_changes() const { return keyspace_.changes - changes_at_last_save_; }
  int64_t last_save_seconds() const { return last_save_us_ / kSecondUs; }
  bool is_loading() const { return loading_; }
  const LoadProgress& load_progress() const { return progress_; }
  // Returns the offset in Effects::log up to which writes are durable, or nothing if the log is not current.
  std::optional<uint64_t> synced_log_offset();
  // Starts a sync of the log now, whatever `appendfsync` says.
  void hurry_sync();

  // Returns why the log cannot take writes, or an empty view if it can. The view is good until the next call of a
  // function that is not const.
  Bytes log_error();
  AppendLog& log() { return log_; }
  FileSystem& files() { return files_; }

 private:
  // Describes the running snapshot.
  struct Job {
    Purpose purpose;
    int64_t started_us;
    // This is the keyspace's count of changes when the snapshot began.
    uint64_t changes;
    // This is called at the end, if it is set, with whether the file was committed.
    std::function<void(bool)> done;
    std::unique_ptr<SnapshotFile> file;
    std::unique_ptr<Snapshot> snapshot;
  };

  // Claims the dump for kDump, or else the log's manifest. Throws std::runtime_error if another server has it.
  void claim(Purpose purpose);
  // Resumes the loaded log if `can_resume` is set. Otherwise it writes the base of a new log, and waits for that.
  void open_log(bool can_resume, Loader& loader);
  // Starts a snapshot that will take the dump's place once it is whole.
  void launch_dump(Snapshot::Header header);
  // Starts writing a snapshot to `path`, as `job_`. `commit` is passed to its SnapshotFile.
  void launch(Purpose purpose, std::string path, Snapshot::Header header, std::function<void()> commit);
  // Runs the job to its end, and calls `pause` between steps. Returns whether there was a job and it was committed.
  bool finish_job(FunctionRef<void()> pause);
  // Ends the job, cancelling it if it is unfinished. Returns whether its file was committed.
  bool end_job();
  // Counts and logs a snapshot's success or failure. An empty `error` means success.
  void note_outcome(Purpose purpose, Bytes error);
  // Starts a rewrite of the log if one is scheduled or wanted, or else a dump if one is.
  void begin_what_is_due();
  // Returns whether there are save points, and either one has been reached or the last dump failed.
  bool wants_dump() const;
  // Returns whether the log is on, and either is not current or has grown enough for an automatic rewrite.
  bool wants_rewrite();
  // Sets `refusal_` from the state of the log and of the last dump.
  void update_refusal();

  Engine& engine_;
  Keyspace& keyspace_;
  FileSystem& files_;
  Libraries* libraries_ = nullptr;
  // The claims are kept by the path of the claimed file.
  std::map<std::string, std::unique_ptr<File>> claims_;
  std::function<std::optional<StreamPosition>()> position_;
  // These are the dumps whose data this server has had, by path. No other dump is overwritten.
  std::map<std::string, std::optional<FileStatus>> known_dumps_;
  // This is the origin of the latest dump or log base. The next one inherits its history id.
  Origin origin_;
  AppendLog log_;
  std::unique_ptr<Job> job_;
  // These are indexed by Purpose.
  std::array<Record, 3> records_;
  LoadProgress progress_;
  bool loading_ = false;
  // This is true once start() has succeeded, except while reload() is replacing the data.
  bool started_ = false;
  // This is true if FLUSHALL has run, and commit() has yet to act on it.
  bool flushed_all_ = false;
  bool holds_writes_ = false;
  // This holds the reason if the log has failed beyond retrying, and has not been rewritten yet.
  std::string log_failure_;
  // This is the error with which writes are refused, or is empty if they are accepted.
  std::string refusal_;
  uint64_t changes_at_last_save_ = 0;
  int64_t last_save_us_;
  // This is when poll() next retries a failed log and looks for a snapshot that is due.
  int64_t next_check_us_ = 0;
};

}  // namespace sardine
