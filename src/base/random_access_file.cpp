#include "base/random_access_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>
#include <utility>

namespace sardine {

// /var/tmp is on a disk even where /tmp is in memory. O_TMPFILE would avoid naming the file, but older versions of
// overlayfs lack it.
int open_nameless_file() {
  const char* folder = std::getenv("TMPDIR");
  std::string path = std::string(folder != nullptr ? folder : "/var/tmp") + "/sardine-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

RandomAccessFile::RandomAccessFile(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) fail();
}

RandomAccessFile::RandomAccessFile(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {
  if (descriptor_ < 0) fail();
}

RandomAccessFile RandomAccessFile::nameless() {
  return {"a temporary file in TMPDIR or /var/tmp", open_nameless_file()};
}

RandomAccessFile::RandomAccessFile(RandomAccessFile&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

RandomAccessFile& RandomAccessFile::operator=(RandomAccessFile&& other) noexcept {
  path_.swap(other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

RandomAccessFile::~RandomAccessFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void RandomAccessFile::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot use " + path_);
}

uint64_t RandomAccessFile::size() const {
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0) fail();
  return static_cast<uint64_t>(status.st_size);
}

void RandomAccessFile::resize(uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail();
}

size_t RandomAccessFile::read_at(uint64_t offset, std::span<char> into) const {
  const ssize_t count = TEMP_FAILURE_RETRY(pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset)));
  if (count < 0) fail();
  return static_cast<size_t>(count);
}

void RandomAccessFile::write_at(uint64_t offset, Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (count < 0) fail();
    bytes.remove_prefix(static_cast<size_t>(count));
    offset += static_cast<uint64_t>(count);
  }
}

bool RandomAccessFile::try_lock() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

}  // namespace sardine
