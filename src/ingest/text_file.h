#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "base/buffer.h"

namespace sardine::ingest {

// Reads a UTF-8 file a line at a time. A line ends with LF, CRLF or CR.
class TextFile {
 public:
  static constexpr size_t kMaxLineBytes = size_t{64} << 20;

  // Holds a line's text and its line ending separately. The last line's ending may be empty.
  struct Line {
    Bytes text;
    Bytes ending;
  };

  // Opens the file, or standard input if the path is "-". Throws std::system_error if it cannot be opened.
  explicit TextFile(const std::string& path);

  // Returns the next line, or nothing at the end. The views are good until the next call. Throws std::runtime_error if
  // reading fails, or if the line is too long, is not UTF-8 or has a zero byte.
  std::optional<Line> next_line();
  // Returns the number of the line that was last asked for, counting from 1.
  size_t line_number() const { return line_number_; }
  // Returns the name of a line for a message, such as "devices.csv, line 12".
  std::string place(size_t line) const;
  // Throws std::runtime_error with the place and the cause.
  [[noreturn]] void fail(size_t line, Bytes cause) const;
  // Returns how much has been read, from 0 to 1, or nothing if the size of the file is not known.
  std::optional<double> progress() const;

 private:
  // Drops the lines that have been returned from the buffer, and appends more of the file. Returns false at the end of
  // the file.
  bool read_more();

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  // This is the file's size, or 0 if that is not known.
  uint64_t size_ = 0;
  uint64_t read_bytes_ = 0;
  Buffer buffer_;
  // This many bytes at the front of `buffer_` have been returned as lines.
  size_t done_ = 0;
  size_t line_number_ = 0;
};

}  // namespace sardine::ingest
