#pragma once

#include <deque>

#include "keyspace/effects.h"
#include "persist/file_system.h"

namespace sardine {

// Holds the recent bytes of the replication stream, by offset. The newest are in memory. Older bytes that a slow
// replica has yet to read go to nameless files, so that they cost no memory.
class Backlog final : public EffectSink {
 public:
  explicit Backlog(FileSystem& files) : files_(files) {}

  // Drops all the bytes, and goes on from this offset.
  void restart(uint64_t offset);
  // Sets how many bytes to keep in memory, and drops those that are no longer needed. `needed_from` is the slowest
  // reader's offset. Files are created at `temporary_path`. If one fails, all the bytes in files are dropped.
  void configure(size_t memory_bytes, uint64_t needed_from, const std::string& temporary_path);

  void take(Bytes commands) override;

  // The backlog holds the offsets from start() up to, but not including, end().
  uint64_t start() const { return spills_.empty() ? memory_start_ : spills_.front().start; }
  uint64_t end() const { return end_; }
  size_t memory_bytes() const { return end_ - memory_start_; }

  // Appends to `out` some bytes from an offset between start() and end(), and returns how many. Throws
  // std::system_error.
  size_t read(uint64_t offset, Buffer& out) const;

 private:
  // Holds the bytes from offset `start` up to `end` in a file.
  struct Spill {
    uint64_t start;
    uint64_t end;
    std::unique_ptr<File> file;
  };

  void drop_old_bytes();
  // Appends the oldest chunk in memory to a file. If that fails, all the files are dropped.
  void spill(Bytes chunk);

  FileSystem& files_;
  std::string temporary_path_;
  size_t max_memory_bytes_ = 0;
  // This is the slowest reader's offset. Bytes before it need not go to a file.
  uint64_t needed_from_ = UINT64_MAX;
  std::deque<Spill> spills_;
  std::deque<std::string> chunks_;  // All but the last are full.
  uint64_t memory_start_ = 0;
  uint64_t end_ = 0;
};

}  // namespace sardine
