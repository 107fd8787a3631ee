#include "persist/snapshot_file.h"

#include <array>
#include <system_error>

#include "base/log.h"
#include "rdb/format.h"

namespace sardine {
namespace {

// Syncing as it goes keeps the kernel from gathering so much that the log's own syncs wait behind it.
constexpr size_t kBytesBetweenSyncs = size_t{32} << 20;

}  // namespace

SnapshotFile::SnapshotFile(FileSystem& files, std::string path, std::function<void()> commit)
    : files_(files), path_(std::move(path)), commit_(std::move(commit)) {
  try {
    thread_ = std::thread([this] {
      while (!ended_) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return !queue_.empty() || finished_; });
        lock.unlock();
        write_what_is_queued();
      }
    });
  } catch (const std::system_error& error) {
    log::warning(std::string("A snapshot is written between commands, as it cannot have a thread: ") + error.what());
  }
}

void SnapshotFile::wake_writer(std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  changed_.notify_all();
  if (!thread_.joinable() && !ended_) write_what_is_queued();
}

void SnapshotFile::append(Bytes bytes) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return queued_bytes_ < 2 * kBackedUpBytes || ended_; });
  if (ended_) return;
  queue_.emplace_back(bytes);
  queued_bytes_ += bytes.size();
  wake_writer(lock);
}

void SnapshotFile::discard_later(std::unique_ptr<File> file) {
  const std::lock_guard lock(mutex_);
  discarded_ = std::move(file);
}

void SnapshotFile::finish() {
  std::unique_lock lock(mutex_);
  finished_ = true;
  wake_writer(lock);
}

void SnapshotFile::fail(const std::string& reason) {
  std::unique_lock lock(mutex_);
  stop_reason_ = reason;
  stopping_ = finished_ = true;
  wake_writer(lock);
}

const std::string& SnapshotFile::stop() {
  stopping_ = true;
  finish();
  if (thread_.joinable()) thread_.join();
  return error_;
}

void SnapshotFile::write_what_is_queued() {
  try {
    if (!file_) file_ = files_.open(path_, FileSystem::Mode::kReplace);
    std::unique_lock lock(mutex_);
    while (!queue_.empty() && !stopping_) {
      const std::string bytes = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      write(bytes);
      lock.lock();
      queued_bytes_ -= bytes.size();
      changed_.notify_all();
    }
    if (stopping_) throw std::runtime_error(stop_reason_);
    if (!finished_) return;
    lock.unlock();
    write_end();
    commit_();
  } catch (const std::exception& error) {
    error_ = error.what();
  }
  clean_up();
}

void SnapshotFile::clean_up() {
  files_.remove(path_);
  file_.reset();
  std::unique_lock lock(mutex_);
  std::unique_ptr<File> discarded = std::move(discarded_);
  lock.unlock();
  discarded.reset();
  lock.lock();
  queue_.clear();
  queued_bytes_ = 0;
  ended_ = true;
  changed_.notify_all();
}

void SnapshotFile::write(Bytes bytes) {
  checksum_ = rdb::extend_checksum(checksum_, bytes);
  file_->append(bytes);
  unsynced_bytes_ += bytes.size();
  if (unsynced_bytes_ < kBytesBetweenSyncs) return;
  file_->sync();
  unsynced_bytes_ = 0;
}

void SnapshotFile::write_end() {
  const auto end = static_cast<char>(rdb::Opcode::kEnd);
  write({&end, 1});
  std::array<char, sizeof checksum_> sum{};
  store(sum.data(), checksum_);
  file_->append({sum.data(), sum.size()});
  file_->sync();
}

}  // namespace sardine
