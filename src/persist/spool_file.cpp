#include "persist/spool_file.h"

#include <system_error>

#include "store/arena/size_class.h"

namespace sardine {
namespace {

constexpr size_t kMaxUnwrittenBytes = size_t{64} * 1024;

}  // namespace

SpoolFile::SpoolFile(FileSystem& files, const std::string& path) : file_(files.open(path, FileSystem::Mode::kReplace)) {
  files.remove(path);
}

// A block and its size are each wholly in the file or wholly in the buffer.
uint64_t SpoolFile::keep(Bytes block) noexcept {
  const uint64_t place = written_bytes_ + unwritten_.size();
  unwritten_.append_fixed<uint64_t>(block.size());
  if (unwritten_.size() + block.size() <= kMaxUnwrittenBytes) {
    unwritten_.append(block);
  } else {
    write(unwritten_.view());
    unwritten_.clear();
    write(block);
  }
  return place;
}

void SpoolFile::write(Bytes bytes) noexcept {
  written_bytes_ += bytes.size();
  try {
    if (error_.empty()) file_->append(bytes);
  } catch (const std::system_error& error) {
    error_ = error.what();
  }
}

void SpoolFile::read(uint64_t place, std::span<char> into) {
  if (place >= written_bytes_) {
    copy_bytes(into.data(), unwritten_.view().substr(place - written_bytes_, into.size()));
  } else if (file_->read(place, into) < into.size()) {
    throw std::system_error(std::make_error_code(std::errc::io_error), "cannot read the snapshot's old blocks");
  }
}

Bytes SpoolFile::fetch(uint64_t place) {
  const auto [entry, is_new] = fetched_.try_emplace(place);
  Fetched& fetched = entry->second;
  fetched.is_recent = true;
  if (is_new) {
    std::array<char, sizeof(uint64_t)> header{};
    read(place, header);
    const auto size = load<uint64_t>(header.data());
    fetched.bytes.append_zeros(size + SizeClass::kReadSlack);
    fetched.bytes.truncate(size);
    read(place + header.size(), {fetched.bytes.data(), size});
  }
  return fetched.bytes.view();
}

void SpoolFile::forget_unused() {
  std::erase_if(fetched_, [](const auto& entry) { return !entry.second.is_recent; });
  for (auto& [place, fetched] : fetched_) fetched.is_recent = false;
}

}  // namespace sardine
