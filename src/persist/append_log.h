#pragma once

#include <functional>

#include "engine/engine.h"
#include "persist/log_file.h"
#include "persist/manifest.h"
#include "persist/paths.h"

namespace sardine {

// The append-only log, laid out as Redis's is: a snapshot as the base, the commands since then in increments, and a
// manifest that lists them. Replacing the manifest is the only step that changes what a restart would load.
class AppendLog {
 public:
  AppendLog(Engine& engine, FileSystem& files) : engine_(engine), files_(files) {}
  AppendLog(const AppendLog&) = delete;
  AppendLog& operator=(const AppendLog&) = delete;
  ~AppendLog() { close(); }

  // The data came from these files, so a rewrite may delete them.
  void adopt(Manifest manifest) { manifest_ = std::move(manifest); }
  // Appends to the adopted files. Throws std::system_error, as does begin_rewrite().
  void resume();
  // Syncs what has been written, and records no more.
  void close();

  // Moves on to a new increment, which follows the snapshot that the caller takes now as Paths::temporary_base. Returns
  // what commits that snapshot, on any thread.
  std::function<void()> begin_rewrite();
  void end_rewrite(bool committed);

  // Whether a restart would find all that has been written.
  bool is_current() const { return file_ && is_listed_ && !file_->is_spoilt(); }
  // Null while nothing is recorded.
  LogFile* file() { return file_.get(); }
  // The increment that is being appended to, and its size once all writes so far are in it. The log must be current.
  const std::string& last_increment_name() const { return manifest_.increments.back().name; }
  uint64_t last_increment_bytes() const {
    return file_->size() + file_->unwritten_bytes() + engine_.effects().log.pending_bytes();
  }
  uint64_t base_bytes() const { return base_bytes_; }
  uint64_t total_bytes() const { return base_bytes_ + older_increment_bytes_ + (file_ ? file_->size() : 0); }

 private:
  Manifest::Part unused_part(int64_t after, Bytes ending) const;
  void switch_to(std::unique_ptr<File> file, uint64_t size);
  uint64_t size_of(const Manifest::Part& part) const;

  Engine& engine_;
  FileSystem& files_;
  Manifest manifest_;
  Manifest rewritten_;  // What it will be once the running rewrite is committed.
  std::unique_ptr<LogFile> file_;
  bool is_listed_ = false;  // Whether the manifest on disk leads up to `file_`.
  uint64_t base_bytes_ = 0;
  uint64_t older_increment_bytes_ = 0;
};

}  // namespace sardine
