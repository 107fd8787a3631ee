#pragma once

#include <functional>

#include "keyspace/keyspace.h"
#include "persist/log_file.h"
#include "persist/manifest.h"
#include "persist/paths.h"

namespace sardine {

// Manages the append-only log, which is laid out as Redis's is: a snapshot as the base, the commands since then in
// files called increments, and a manifest that lists them. Replacing the manifest is the only step that changes what a
// restart would load.
class AppendLog {
 public:
  AppendLog(Keyspace& keyspace, FileSystem& files) : keyspace_(keyspace), files_(files) {}
  AppendLog(const AppendLog&) = delete;
  AppendLog& operator=(const AppendLog&) = delete;
  ~AppendLog() { close(); }

  // Records that the data came from the files in this manifest, so a rewrite may delete them.
  void adopt(Manifest manifest) { manifest_ = std::move(manifest); }
  // Starts appending to the adopted manifest's last increment. The manifest must have a base and an increment. Throws
  // std::system_error.
  void resume();
  // Syncs what has been written to disk, and stops recording writes.
  void close();

  // Starts a rewrite, whose base is the snapshot that the caller must now write to Paths::temporary_base. If
  // `appendonly` is on, later writes go to an increment that follows that snapshot. Returns a function that commits the
  // finished snapshot, and that any thread may call. Throws std::system_error.
  std::function<void()> begin_rewrite();
  // Ends the rewrite. If it was not committed and the manifest on disk does not list the open increment, the log is
  // closed.
  void end_rewrite(bool committed);

  // Returns whether a restart would find all that has been written.
  bool is_current() const { return file_ && is_listed_ && !file_->has_sync_failed(); }
  // Returns the open increment, or null while writes are not recorded. The pointer is good until the log is resumed or
  // closed, or a rewrite begins or ends.
  LogFile* file() { return file_.get(); }
  // These return the name of the increment that is being appended to, and the size that it will have once all writes so
  // far are in it. They require is_current().
  const std::string& last_increment_name() const { return manifest_.increments.back().name; }
  uint64_t last_increment_bytes() const {
    return file_->size() + file_->unwritten_bytes() + keyspace_.effects.log.pending_bytes();
  }
  uint64_t base_bytes() const { return base_bytes_; }
  uint64_t total_bytes() const { return base_bytes_ + older_increment_bytes_ + (file_ ? file_->size() : 0); }

 private:
  // Returns the first part numbered above `after` whose file does not exist. Its name ends with `ending`.
  Manifest::Part unused_part(int64_t after, Bytes ending) const;
  // Sends later writes to this increment, which holds `size` bytes already.
  void switch_to(std::unique_ptr<File> file, uint64_t size);
  uint64_t size_of(const Manifest::Part& part) const;

  Keyspace& keyspace_;
  FileSystem& files_;
  Manifest manifest_;
  Manifest rewritten_;  // What the manifest will be once the running rewrite is committed.
  std::unique_ptr<LogFile> file_;
  bool is_listed_ = false;  // True if the manifest on disk lists `file_`, with no write missing before it.
  uint64_t base_bytes_ = 0;
  // This is the total size of the increments before the open one.
  uint64_t older_increment_bytes_ = 0;
};

}  // namespace sardine
