#pragma once

#include <span>
#include <string>

#include "base/bytes.h"

namespace sardine {

// Holds a file that is read and written at offsets. Failures throw std::system_error, which names the file.
class RandomAccessFile {
 public:
  // Opens the file, and creates it for its owner alone if it is missing.
  explicit RandomAccessFile(std::string path);
  // Returns a file in the folder for temporary files. It has no name, so it vanishes with the process.
  static RandomAccessFile nameless();
  RandomAccessFile(RandomAccessFile&& other) noexcept;
  RandomAccessFile& operator=(RandomAccessFile&& other) noexcept;
  ~RandomAccessFile();

  uint64_t size() const;
  void resize(uint64_t size) const;
  // Returns how many bytes were read, which is fewer than were asked for only at the end of the file.
  size_t read_at(uint64_t offset, std::span<char> into) const;
  void write_at(uint64_t offset, Bytes bytes) const;
  // Takes a lock that lasts until the file is closed. Returns false if another process has it.
  bool try_lock() const;

 private:
  RandomAccessFile(std::string path, int descriptor);

  [[noreturn]] void fail() const;

  std::string path_;
  int descriptor_;
};

// Opens a file as RandomAccessFile::nameless() does, and returns its descriptor, or -1 on failure.
int open_nameless_file();

}  // namespace sardine
