#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "base/buffer.h"
#include "persist/file_system.h"
#include "store/block_spool.h"

namespace sardine {

// Keeps a snapshot's old blocks in a nameless file, each after its size. The file is never synced, so a short snapshot
// leaves it in the kernel's cache.
class SpoolFile final : public BlockSpool {
 public:
  // Throws std::system_error.
  SpoolFile(FileSystem& files, const std::string& path);

  uint64_t keep(Bytes block) noexcept override;
  // The view is good until the second call of forget_unused() from now. Throws std::system_error.
  Bytes fetch(uint64_t place) override;
  // Drops the fetched blocks that have not been fetched again since the last call.
  void forget_unused();

  // Nothing more may be kept or fetched.
  std::unique_ptr<File> take_file() { return std::move(file_); }

  // Why a block could not be kept, if one could not.
  const std::string& error() const { return error_; }

 private:
  struct Fetched {
    Buffer bytes;
    bool is_recent = true;
  };

  void write(Bytes bytes) noexcept;
  void read(uint64_t place, std::span<char> into);

  std::unique_ptr<File> file_;
  uint64_t written_bytes_ = 0;
  Buffer unwritten_;
  std::unordered_map<uint64_t, Fetched> fetched_;
  std::string error_;
};

}  // namespace sardine
