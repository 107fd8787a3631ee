#pragma once

#include <future>

#include "base/clock.h"
#include "keyspace/effects.h"
#include "persist/file_system.h"

namespace sardine {

// Appends to the log's last increment. A failure is remembered rather than thrown, and loses no bytes: they wait in
// memory for retry().
class LogFile final : public EffectSink {
 public:
  LogFile(std::unique_ptr<File> file, uint64_t size, Clock& clock)
      : file_(std::move(file)), clock_(clock), size_(size), reserved_size_(size), synced_size_(size) {}

  void take(Bytes commands) override;

  // Returns whether this many more bytes fit on the disk. It reserves room ahead of time, so that a write can be
  // refused before it has run.
  bool has_room(size_t bytes) { return size_ + bytes <= reserved_size_ || reserve(bytes); }
  // After a failed write or reservation, tries again to write the waiting bytes and to reserve room.
  void retry();

  // Makes all that has reached the file durable, and waits for the disk.
  void sync();
  // Takes note of a background sync to disk that has finished. If `periodic` is set, also starts one each second.
  void poll(bool periodic);
  // Starts a sync on another thread. Does nothing if one is running, none is needed, or one has failed.
  void begin_sync();
  // Returns whether, as of the last poll(), more writes would put more than two seconds of writes at risk.
  bool is_lagging() const { return lagging_; }

  // Returns why a sync, a write or a reservation failed, or an empty string. A successful retry() clears the last two.
  const std::string& error() const { return sync_error_.empty() ? write_error_ : sync_error_; }
  // Returns whether a sync has failed. Nobody can then say what the file holds, so only a rewrite mends the log.
  bool has_sync_failed() const { return !sync_error_.empty(); }

  uint64_t size() const { return size_; }
  size_t unwritten_bytes() const { return unwritten_.size(); }
  uint64_t unsynced_bytes() const { return unwritten_.size() + size_ - synced_size_; }

 private:
  // Appends the bytes to the file, and returns those that could not be written.
  Bytes write(Bytes bytes);
  // Reserves room on the disk for at least this many more bytes, and returns whether that worked.
  bool reserve(size_t bytes);
  // Waits for the background sync, and records its outcome.
  void end_sync();

  std::unique_ptr<File> file_;
  Clock& clock_;
  uint64_t size_;
  uint64_t reserved_size_;
  uint64_t synced_size_;
  // These bytes wait for retry(), because a write has failed.
  Buffer unwritten_;
  std::string write_error_;
  std::string sync_error_;

  // This is the size up to which the running sync makes the file durable.
  uint64_t syncing_size_ = 0;
  int64_t last_sync_us_ = 0;
  // These are the times of the oldest write that the running sync covers, and of the oldest that it does not.
  std::optional<int64_t> oldest_syncing_us_;
  std::optional<int64_t> oldest_unsynced_us_;
  bool lagging_ = false;
  // This member is last, so that the sync is waited for before the file closes.
  std::future<void> running_sync_;
};

}  // namespace sardine
