#include "ingest/text_file.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <system_error>

#include "pack/open/json_row.h"

namespace sardine::ingest {
namespace {

constexpr size_t kReadBytes = size_t{256} * 1024;
constexpr Bytes kByteOrderMark = "\xEF\xBB\xBF";

}  // namespace

TextFile::TextFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), std::fclose) {
  if (!file_) throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
  if (struct stat status{}; fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode)) {
    size_ = static_cast<uint64_t>(status.st_size);
  }
}

bool TextFile::read_more() {
  if (done_ > 0) {
    buffer_.splice(0, done_, {});
    done_ = 0;
  }
  const size_t count = std::fread(buffer_.room(kReadBytes), 1, kReadBytes, file_.get());
  if (std::ferror(file_.get()) != 0) throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
  buffer_.extend(count);
  read_bytes_ += count;
  return count > 0;
}

std::optional<TextFile::Line> TextFile::next_line() {
  ++line_number_;
  size_t size = 0;
  // The byte after a CR must be there too, to see whether it is an LF.
  do {
    const Bytes rest = buffer_.view().substr(done_);
    size = static_cast<size_t>(
        std::find_if(rest.begin() + size, rest.end(), [](char c) { return c == '\n' || c == '\r'; }) - rest.begin());
    if (size > kMaxLineBytes) fail(line_number_, "the line is longer than 64 MB");
  } while (done_ + size + 1 >= buffer_.size() && read_more());

  const Bytes rest = buffer_.view().substr(done_);
  if (rest.empty()) return std::nullopt;
  Line line = {rest.substr(0, size), rest.substr(size, rest.substr(size).starts_with("\r\n") ? 2 : 1)};
  done_ += size + line.ending.size();
  if (line.text.starts_with(kByteOrderMark) && line_number_ == 1) line.text.remove_prefix(kByteOrderMark.size());
  if (line.text.find('\0') != Bytes::npos || !pack::is_utf8(line.text)) {
    fail(line_number_, "it is not UTF-8 text, or has a zero byte. Save the file as UTF-8, and not compressed");
  }
  return line;
}

std::string TextFile::place(size_t line) const { return fmt::format("{}, line {}", name_, line); }

void TextFile::fail(size_t line, Bytes cause) const {
  throw std::runtime_error(fmt::format("{}: {}", place(line), cause));
}

std::optional<double> TextFile::progress() const {
  if (size_ == 0) return std::nullopt;
  return static_cast<double>(read_bytes_ - (buffer_.size() - done_)) / static_cast<double>(size_);
}

}  // namespace sardine::ingest
