#include "ingest/text_stream.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

namespace sardine::ingest {
namespace {

constexpr unsigned kReadBytes = 256 * 1024;
// No encoding's byte becomes more than this many of UTF-8.
constexpr size_t kMostExpansion = 12;

}  // namespace

TextStream::TextStream(const std::string& path, const std::string& encoding)
    : name_(path == "-" ? "standard input" : path), encoding_(encoding) {
  file_.reset(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"));
  if (!file_) throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
  if (std::filesystem::is_regular_file(path)) size_ = std::filesystem::file_size(path);
  if (encoding.empty()) return;
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw std::runtime_error(fmt::format("there is no encoding {}. iconv --list names them all", encoding));
  }
  converter_.reset(converter);
}

bool TextStream::read_bytes(Buffer& into) {
  const int count = gzread(file_.get(), into.room(kReadBytes), kReadBytes);
  if (count > 0) {
    into.extend(static_cast<size_t>(count));
    return true;
  }
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_ERRNO) throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
  if (code != Z_OK) fault_ = "the compressed data is damaged or cut short";
  return false;
}

bool TextStream::read_more(Buffer& text) {
  if (!fault_.empty()) return false;
  if (!converter_) return read_bytes(text);
  const bool has_more = read_bytes(unconverted_);
  char* from = unconverted_.data();
  size_t left = unconverted_.size();
  size_t room = kMostExpansion * (left + 1);
  char* to = text.room(room);
  const size_t size_before = text.size();
  // Without input, the call gives out a letter that was held back in case an accent followed.
  const bool is_invalid =
      iconv(converter_.get(), left > 0 ? &from : nullptr, &left, &to, &room) == SIZE_MAX && errno == EILSEQ;
  text.commit(to);
  unconverted_.splice(0, unconverted_.size() - left, {});
  if (fault_.empty() && (is_invalid || (!has_more && left > 0))) fault_ = fmt::format("it is not {} text", encoding_);
  return has_more || text.size() > size_before;
}

std::optional<double> TextStream::progress() const {
  if (size_ == 0) return std::nullopt;
  return static_cast<double>(gzoffset(file_.get())) / static_cast<double>(size_);
}

}  // namespace sardine::ingest
