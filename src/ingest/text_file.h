#pragma once

#include "ingest/text_stream.h"

namespace sardine::ingest {

// Reads a file as UTF-8 text, by lines or in pieces. A line ends with LF, CRLF or CR. Functions throw
// std::runtime_error if reading fails, or if the text is not UTF-8 or has a zero byte. The views that they return are
// good until the next call.
class TextFile {
 public:
  static constexpr size_t kMaxLineBytes = size_t{64} << 20;

  // Holds a line's text and its line ending separately. The last line's ending may be empty.
  struct Line {
    Bytes text;
    Bytes ending;
  };

  // See TextStream. It also throws if the file is a workbook.
  TextFile(const std::string& path, const std::string& encoding);

  // Returns the next line, or nothing at the end. Throws if it is too long.
  std::optional<Line> next_line();
  // Returns the text that comes next, without consuming it. It has at least `count` bytes, unless the file has fewer.
  Bytes peek(size_t count);
  // Consumes and returns bytes that peek() has shown.
  Bytes take(size_t count);
  // Returns the first byte to come that is not among these, or nothing if there is none. It consumes nothing.
  std::optional<char> first_not_of(Bytes ignored);

  // Returns the number of the line that next_line() last asked for, or of the lines that take() has passed.
  size_t line_number() const { return line_number_; }
  // Returns the name of a line for a message, such as "devices.csv, line 12".
  std::string place(size_t line) const;
  // Throws std::runtime_error with the place and the cause.
  [[noreturn]] void fail(size_t line, Bytes cause) const;
  std::optional<double> progress() const { return stream_.progress(); }

 private:
  // Drops what has been consumed from the buffer, and appends more of the file. Returns false at the end of the file.
  bool read_more();
  void check_text(Bytes text, size_t line) const;

  TextStream stream_;
  Buffer buffer_;
  // This many bytes at the front of `buffer_` have been consumed.
  size_t done_ = 0;
  size_t line_number_ = 0;
};

}  // namespace sardine::ingest
