#include "ingest/text_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "pack/open/json_row.h"

namespace sardine::ingest {
namespace {

constexpr Bytes kByteOrderMark = "\xEF\xBB\xBF";
// Excel's and LibreOffice's files are ZIP archives, and Excel's older ones are compound documents.
constexpr Bytes kZipMark = "PK\x03\x04";
constexpr Bytes kCompoundDocumentMark = "\xD0\xCF\x11\xE0";

}  // namespace

TextFile::TextFile(const std::string& path, const std::string& encoding) : stream_(path, encoding) {
  const Bytes start = peek(kZipMark.size());
  if (start.starts_with(kZipMark) || start.starts_with(kCompoundDocumentMark)) {
    throw std::runtime_error(stream_.name() + " is a workbook or a ZIP archive. Save its table as a CSV file");
  }
  if (start.starts_with(kByteOrderMark)) done_ = kByteOrderMark.size();
}

bool TextFile::read_more() {
  if (done_ > 0) {
    buffer_.splice(0, done_, {});
    done_ = 0;
  }
  if (stream_.read_more(buffer_)) return true;
  if (stream_.fault().empty()) return false;
  fail(std::max<size_t>(1, line_number_ + static_cast<size_t>(std::ranges::count(buffer_.view(), '\n'))),
       stream_.fault());
}

void TextFile::check_text(Bytes text, size_t line) const {
  if (text.find('\0') == Bytes::npos && pack::is_utf8(text)) return;
  fail(line,
       "it is not UTF-8 text, or has a zero byte. Name its encoding, as in --encoding windows-1252 or --encoding "
       "utf-16. If it is compressed other than with gzip, expand it into standard input");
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
  const Line line = {rest.substr(0, size), rest.substr(size, rest.substr(size).starts_with("\r\n") ? 2 : 1)};
  done_ += size + line.ending.size();
  check_text(line.text, line_number_);
  return line;
}

Bytes TextFile::peek(size_t count) {
  for (bool has_more = true; has_more && buffer_.size() - done_ < count;) has_more = read_more();
  return buffer_.view().substr(done_);
}

Bytes TextFile::take(size_t count) {
  const Bytes text = buffer_.view().substr(done_, count);
  check_text(text, line_number_ + 1);
  done_ += text.size();
  line_number_ += static_cast<size_t>(std::ranges::count(text, '\n'));
  return text;
}

std::optional<char> TextFile::first_not_of(Bytes ignored) {
  for (size_t seen = 0; seen <= kMaxLineBytes;) {
    const Bytes text = peek(seen + 1);
    if (text.size() == seen) return std::nullopt;
    if (const size_t at = text.find_first_not_of(ignored, seen); at != Bytes::npos) return text[at];
    seen = text.size();
  }
  fail(line_number_ + 1, "more than 64 MB is blank");
}

std::string TextFile::place(size_t line) const { return fmt::format("{}, line {}", stream_.name(), line); }

void TextFile::fail(size_t line, Bytes cause) const {
  throw std::runtime_error(fmt::format("{}: {}", place(line), cause));
}

}  // namespace sardine::ingest
