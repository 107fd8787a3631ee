#include "transfer/dump_file.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/numbers.h"

namespace sardine::transfer {
namespace {

constexpr size_t kMaxQuotedBytes = 200;

}  // namespace

DumpFile::DumpFile(std::string path)
    : path_(std::move(path)), file_(path_ == "-" ? stdin : std::fopen(path_.c_str(), "rb"), std::fclose) {
  if (!file_) throw std::system_error(errno, std::generic_category(), "cannot open " + path_);
  if (std::filesystem::is_regular_file(path_)) size_ = std::filesystem::file_size(path_);
  with_place([&] { reader_.emplace(input_); });
}

size_t DumpFile::read(std::span<char> into) {
  const size_t count = std::fread(into.data(), 1, into.size(), file_.get());
  if (std::ferror(file_.get()) != 0) throw std::runtime_error(std::generic_category().message(errno));
  return count;
}

std::optional<double> DumpFile::progress() const {
  if (size_ == 0) return std::nullopt;
  return static_cast<double>(input_.offset()) / static_cast<double>(size_);
}

const rdb::Reader::Key* DumpFile::next_key() {
  const rdb::Reader::Key* key = nullptr;
  with_place([&] {
    key = reader_->next_key();
    if (key == nullptr && !input_.at_end()) {
      throw rdb::Error("something follows the end of the dump. Is it an append-only file?");
    }
  });
  return key;
}

void DumpFile::read_value(rdb::ValueSink& sink) {
  with_place([&] { reader_->read_value(sink); });
}

void DumpFile::copy_value(FunctionRef<void(Bytes piece)> copy) {
  rdb::IgnoredValue ignored;
  input_.copy_while([&] { read_value(ignored); }, copy);
}

void DumpFile::with_place(FunctionRef<void()> action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    const auto key = reader_ && shows_keys_ ? reader_->current_key() : std::nullopt;
    throw std::runtime_error(fmt::format("cannot read {}: offset {}{}: {}", path_, input_.offset(),
                                         key ? fmt::format(", key \"{}\"", key->substr(0, kMaxQuotedBytes)) : "",
                                         error.what()));
  }
}

bool is_address(const std::string& location) {
  if (location.find("://") != std::string::npos) return true;
  const size_t colon = location.rfind(':');
  const Bytes after = Bytes(location).substr(colon + 1);
  std::error_code ignored;
  if (colon != std::string::npos && parse_integer(after.substr(0, after.find('/'))) &&
      !std::filesystem::exists(location, ignored)) {
    throw std::runtime_error(fmt::format("there is no file {0}. For a server, write redis://{0}", location));
  }
  return false;
}

}  // namespace sardine::transfer
