#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "persist/file_system.h"

namespace sardine {

// A dump on its way to disk, written by a thread of its own through a short queue. If no thread can be had, the
// caller's does the writing. The file has a temporary name, which is removed at the end.
class SnapshotFile {
 public:
  // `commit` runs on the thread once the file is whole and durable, to give it its real name. It may throw.
  SnapshotFile(FileSystem& files, std::string path, std::function<void()> commit);
  SnapshotFile(const SnapshotFile&) = delete;
  SnapshotFile& operator=(const SnapshotFile&) = delete;
  ~SnapshotFile() { stop(); }

  // Waits if the queue is far past backed up.
  void append(Bytes bytes);
  bool is_backed_up() const { return queued_bytes_ >= kBackedUpBytes; }
  // Has the thread close a large nameless file when it ends, since that takes a while.
  void discard_later(std::unique_ptr<File> file);
  // After either of these, no more records come.
  void finish();
  void fail(const std::string& reason);

  // Whether it has been committed or has failed.
  bool has_ended() const { return ended_; }
  // Whether records are no longer wanted, before finish() has been called.
  bool has_failed() const { return ended_ || stopping_; }
  // Waits for the thread, which gives up unless it is already committing. Returns why it failed, if it did.
  const std::string& stop();

 private:
  static constexpr size_t kBackedUpBytes = size_t{512} * 1024;

  void wake_writer(std::unique_lock<std::mutex>& lock);
  void write_what_is_queued();
  void write(Bytes bytes);
  void write_end();
  void clean_up();

  FileSystem& files_;
  std::string path_;
  std::function<void()> commit_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> queue_;
  std::unique_ptr<File> discarded_;
  std::string stop_reason_ = "it was cancelled";
  std::atomic<size_t> queued_bytes_ = 0;
  bool finished_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> ended_ = false;

  // The writing thread's own.
  std::unique_ptr<File> file_;
  uint64_t checksum_ = 0;
  size_t unsynced_bytes_ = 0;
  std::string error_;

  std::thread thread_;
};

}  // namespace sardine
