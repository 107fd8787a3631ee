// The disk, as an interface that tests replace. What fails throws std::system_error. Any thread may call.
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

  // Gives fewer bytes than asked for only at the end.
  virtual size_t read(uint64_t offset, std::span<char> into) = 0;
  // Writes at least one byte at the end, and returns how many.
  virtual size_t append_some(Bytes bytes) = 0;
  // Makes sure that the file could grow to this size.
  virtual void reserve(uint64_t size) = 0;
  virtual void truncate(uint64_t size) = 0;
  virtual void sync() = 0;

  void append(Bytes bytes) {
    while (!bytes.empty()) bytes.remove_prefix(append_some(bytes));
  }
};

struct FileStatus {
  bool operator==(const FileStatus&) const = default;

  uint64_t size;
  int64_t modified_us;
};

class FileSystem {
 public:
  enum class Mode : uint8_t { kRead, kAppend, kReplace };

  virtual ~FileSystem() = default;

  // Nothing if there is no such file.
  virtual std::optional<FileStatus> status(const std::string& path) = 0;
  // The names in a folder, and none if there is no such folder.
  virtual std::vector<std::string> list(const std::string& folder) = 0;
  virtual std::unique_ptr<File> open(const std::string& path, Mode mode) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  // Never throws: a file that stays behind only takes room.
  virtual void remove(const std::string& path) noexcept = 0;
  virtual void make_folder(const std::string& path) = 0;
  // A new name is durable only after this.
  virtual void sync_folder(const std::string& path) = 0;

  // Claims a name in a folder until the result is destroyed. Gives nothing if another process has it.
  virtual std::unique_ptr<File> claim(const std::string& folder, Bytes name) = 0;
};

FileSystem& real_file_system();

}  // namespace sardine
