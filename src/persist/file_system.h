// File and FileSystem are the interface to the disk, which tests replace. An operation that fails throws
// std::system_error. Any thread may call them.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine {

class File {
 public:
  virtual ~File() = default;

  // Reads from `offset`, and returns how many bytes it read. That is fewer than asked for only at the end of the file.
  virtual size_t read(uint64_t offset, std::span<char> into) = 0;
  // Writes at least one byte at the end, and returns how many.
  virtual size_t append_some(Bytes bytes) = 0;
  // Makes sure that the file could grow to this size.
  virtual void reserve(uint64_t size) = 0;
  virtual void truncate(uint64_t size) = 0;
  // Waits until what has been written is durable on disk.
  virtual void sync() = 0;

  // Writes all of the bytes at the end.
  void append(Bytes bytes) {
    while (!bytes.empty()) bytes.remove_prefix(append_some(bytes));
  }
};

struct FileStatus {
  bool operator==(const FileStatus&) const = default;

  uint64_t size;
  int64_t modified_us;
};

// Opens, renames and removes files by their paths.
class FileSystem {
 public:
  // kAppend needs the file to exist, and kReplace creates or empties it. Both also allow reading.
  enum class Mode : uint8_t { kRead, kAppend, kReplace };

  virtual ~FileSystem() = default;

  // Returns nothing if there is no such file.
  virtual std::optional<FileStatus> status(const std::string& path) = 0;
  // Returns the names in a folder, or an empty list if there is no such folder.
  virtual std::vector<std::string> list(const std::string& folder) = 0;
  virtual std::unique_ptr<File> open(const std::string& path, Mode mode) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  // Removes a file and ignores failure, since a file that stays behind only takes room.
  virtual void remove(const std::string& path) noexcept = 0;
  // Does nothing if the folder exists already.
  virtual void make_folder(const std::string& path) = 0;
  // Makes the names in a folder durable. A new name may be lost in a power cut until this is called.
  virtual void sync_folder(const std::string& path) = 0;

  // Claims a name in a folder until the result is destroyed. Returns null if another process has claimed the name.
  virtual std::unique_ptr<File> claim(const std::string& folder, Bytes name) = 0;
};

// Returns the operating system's file system. The reference is good for the life of the process.
FileSystem& real_file_system();

}  // namespace sardine
