#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "base/buffer.h"
#include "persist/file_system.h"
#include "store/arena/block_spool.h"

namespace sardine {

// Keeps the old contents of the blocks that change during a snapshot. They go to a nameless file, each after its size.
// The file is never synced, so a short snapshot leaves it in the kernel's cache.
class SpoolFile final : public BlockSpool {
 public:
  // Creates the file at `path`, and removes its name at once. Throws std::system_error.
  SpoolFile(FileSystem& files, const std::string& path);

  // Stores a copy of the block, and returns the place to fetch it from. A failure shows in error().
  uint64_t keep(Bytes block) noexcept override;
  // Returns the block that was kept at this place. The view is good until the second call of forget_unused() from now.
  // Throws std::system_error.
  Bytes fetch(uint64_t place) override;
  // Drops the fetched blocks that have not been fetched again since the last call.
  void forget_unused();

  // Hands over the file, so that the caller can choose when to close it. Nothing more may be kept or fetched.
  std::unique_ptr<File> take_file() { return std::move(file_); }

  // Returns why a block could not be kept, or an empty string if all were.
  const std::string& error() const { return error_; }

 private:
  struct Fetched {
    Buffer bytes;
    // This is true if the block has been fetched since the last forget_unused().
    bool is_recent = true;
  };

  void write(Bytes bytes) noexcept;
  void read(uint64_t place, std::span<char> into);

  std::unique_ptr<File> file_;
  uint64_t written_bytes_ = 0;
  // These bytes follow the file's, and are gathered here to be written together.
  Buffer unwritten_;
  // These are the blocks that have been read back, by their places.
  std::unordered_map<uint64_t, Fetched> fetched_;
  std::string error_;
};

}  // namespace sardine
