#include "persist/log_file.h"

#include <utility>

namespace sardine {
namespace {

constexpr size_t kReservedAheadBytes = size_t{4} << 20;
constexpr int64_t kSyncPeriodUs = kSecondUs;
// This is two seconds, less the time that may pass between two polls.
constexpr int64_t kMaxUnsyncedUs = 1'900'000;

}  // namespace

void LogFile::take(Bytes commands) { unwritten_.append(unwritten_.empty() ? write(commands) : commands); }

Bytes LogFile::write(Bytes bytes) {
  if (!oldest_unsynced_us_) oldest_unsynced_us_ = clock_.steady_us();
  try {
    while (!bytes.empty()) {
      const size_t count = file_->append_some(bytes);
      size_ += count;
      bytes.remove_prefix(count);
    }
  } catch (const std::system_error& error) {
    write_error_ = error.code().message();
  }
  return bytes;
}

// If the disk is nearly full, only the room that is needed is reserved, so that all of the disk can be used.
bool LogFile::reserve(size_t bytes) {
  for (const size_t ahead : {kReservedAheadBytes, size_t{0}}) {
    try {
      file_->reserve(size_ + bytes + ahead);
      reserved_size_ = size_ + bytes + ahead;
      return true;
    } catch (const std::system_error& error) {
      if (ahead == 0) write_error_ = error.code().message();
    }
  }
  return false;
}

void LogFile::retry() {
  constexpr size_t kLeastUsefulRoom = size_t{16} * 1024;
  if (write_error_.empty()) return;
  write_error_.clear();
  if (!unwritten_.empty()) unwritten_.splice(0, unwritten_.size() - write(unwritten_.view()).size(), {});
  if (!unwritten_.empty()) return;
  unwritten_.release();
  reserve(kLeastUsefulRoom);
}

void LogFile::sync() {
  if (running_sync_.valid()) end_sync();
  if (synced_size_ == size_ || has_sync_failed()) return;
  try {
    file_->sync();
    synced_size_ = size_;
    oldest_unsynced_us_.reset();
  } catch (const std::system_error& error) {
    sync_error_ = error.code().message();
  }
}

void LogFile::begin_sync() {
  if (running_sync_.valid() || synced_size_ == size_ || has_sync_failed()) return;
  syncing_size_ = size_;
  last_sync_us_ = clock_.steady_us();
  oldest_syncing_us_ = oldest_unsynced_us_;
  oldest_unsynced_us_.reset();
  const auto sync_file = [this] { file_->sync(); };
  try {
    running_sync_ = std::async(std::launch::async, sync_file);
  } catch (const std::system_error&) {
    // No thread can be had, so this one waits for the disk.
    running_sync_ = std::async(std::launch::deferred, sync_file);
    end_sync();
  }
}

void LogFile::end_sync() {
  oldest_syncing_us_.reset();
  try {
    running_sync_.get();
    synced_size_ = syncing_size_;
  } catch (const std::system_error& error) {
    sync_error_ = error.code().message();
  }
}

void LogFile::poll(bool periodic) {
  if (running_sync_.valid() && running_sync_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) end_sync();
  lagging_ = false;
  if (!periodic || synced_size_ == size_ || has_sync_failed()) return;
  const int64_t now_us = clock_.steady_us();
  if (now_us - last_sync_us_ >= kSyncPeriodUs) begin_sync();
  lagging_ = now_us - oldest_syncing_us_.value_or(oldest_unsynced_us_.value_or(now_us)) >= kMaxUnsyncedUs;
}

}  // namespace sardine
