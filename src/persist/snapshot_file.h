#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "persist/file_system.h"

namespace sardine {

// Writes a dump to disk on a thread of its own, which is fed through a short queue. If no thread can be started, the
// caller's thread does the writing. The file has a temporary name, which is removed at the end.
class SnapshotFile {
 public:
  // `commit` runs on the writing thread once the file is whole and durable, to give the file its real name. It may
  // throw.
  SnapshotFile(FileSystem& files, std::string path, std::function<void()> commit);
  SnapshotFile(const SnapshotFile&) = delete;
  SnapshotFile& operator=(const SnapshotFile&) = delete;
  ~SnapshotFile() { stop(); }

  // Queues a copy of the bytes. Blocks while the queue is at twice the size at which is_backed_up() becomes true.
  void append(Bytes bytes);
  // Returns whether the caller should hold back further records until the disk catches up.
  bool is_backed_up() const { return queued_bytes_ >= kBackedUpBytes; }
  // Has the writing thread close a large nameless file when the thread ends, since closing one takes a while.
  void discard_later(std::unique_ptr<File> file);
  // Has the thread write what is queued, add the end mark and the checksum, and commit. No more may be appended.
  void finish();
  // Has the thread give up, with this reason as the error. No more may be appended.
  void fail(const std::string& reason);

  // Returns whether the file has been committed or has failed.
  bool has_ended() const { return ended_; }
  // Returns whether records are no longer wanted. Before finish() is called, that means that the file has failed.
  // Afterwards, it may also mean that the file has been committed.
  bool has_failed() const { return ended_ || stopping_; }
  // Cancels the writing and waits for the thread. A thread that is already committing completes the commit. Returns why
  // the file failed, or an empty string if it was committed.
  const std::string& stop();

 private:
  static constexpr size_t kBackedUpBytes = size_t{512} * 1024;

  // Releases the lock and wakes the thread. If there is no thread, it does the writing itself.
  void wake_writer(std::unique_lock<std::mutex>& lock);
  void write_what_is_queued();
  void write(Bytes bytes);
  // Writes the end mark and the checksum, and syncs the file to disk.
  void write_end();
  // Removes the temporary name, closes the files, empties the queue and sets `ended_`.
  void clean_up();

  FileSystem& files_;
  std::string path_;
  std::function<void()> commit_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> queue_;
  // This is the file that was given to discard_later().
  std::unique_ptr<File> discarded_;
  std::string stop_reason_ = "it was cancelled";
  std::atomic<size_t> queued_bytes_ = 0;
  // These say that no more will be appended, that the thread is to give up, and that it has committed or failed.
  bool finished_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> ended_ = false;

  // Only the writing thread uses these while it runs.
  std::unique_ptr<File> file_;
  uint64_t checksum_ = 0;
  size_t unsynced_bytes_ = 0;
  std::string error_;

  std::thread thread_;
};

}  // namespace sardine
