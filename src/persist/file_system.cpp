#include "persist/file_system.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <system_error>

#include "rdb/format.h"

namespace sardine {
namespace {

[[noreturn]] void fail(const char* action, const std::string& path, int error = errno) {
  throw std::system_error(error, std::generic_category(), std::string("cannot ") + action + " " + path);
}

class RealFile final : public File {
 public:
  RealFile(std::string path, int flags)
      : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0640)) {
    if (descriptor_ < 0) fail("open", path_);
  }
  RealFile(const RealFile&) = delete;
  RealFile& operator=(const RealFile&) = delete;
  ~RealFile() override { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  size_t read(uint64_t offset, std::span<char> into) override {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset)));
    if (count < 0) fail("read", path_);
    return static_cast<size_t>(count);
  }

  size_t append_some(Bytes bytes) override {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (count <= 0) fail("write", path_);
    return static_cast<size_t>(count);
  }

  void reserve(uint64_t size) override {
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) fail("write", path_, EFBIG);
    const off_t end = lseek(descriptor_, 0, SEEK_END);
    const off_t wanted = static_cast<off_t>(size) - end;
    // Where room cannot be set aside, a full disk shows only when a write fails.
    if (wanted > 0 && fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, end, wanted) != 0 && errno != EOPNOTSUPP &&
        errno != ENOSYS && errno != EINTR) {
      fail("write", path_);
    }
  }

  void truncate(uint64_t size) override {
    if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("truncate", path_);
  }

  void sync() override {
    if (fdatasync(descriptor_) != 0) fail("sync", path_);
  }

 private:
  std::string path_;
  int descriptor_;
};

class RealFileSystem final : public FileSystem {
 public:
  std::optional<FileStatus> status(const std::string& path) override {
    struct stat found{};
    if (stat(path.c_str(), &found) == 0) {
      return FileStatus{static_cast<uint64_t>(found.st_size),
                        found.st_mtim.tv_sec * 1'000'000 + found.st_mtim.tv_nsec / 1000};
    }
    if (errno != ENOENT) fail("read", path);
    return std::nullopt;
  }

  std::vector<std::string> list(const std::string& folder) override {
    std::vector<std::string> names;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
      names.push_back(entry.path().filename());
    }
    return names;
  }

  std::unique_ptr<File> open(const std::string& path, Mode mode) override {
    if (mode == Mode::kRead) return std::make_unique<RealFile>(path, O_RDONLY);
    const int creating = mode == Mode::kReplace ? O_CREAT | O_TRUNC : 0;
    return std::make_unique<RealFile>(path, O_RDWR | O_APPEND | creating);
  }

  void rename(const std::string& from, const std::string& to) override {
    if (std::rename(from.c_str(), to.c_str()) != 0) fail("replace", to);
  }

  void remove(const std::string& path) noexcept override { unlink(path.c_str()); }

  void make_folder(const std::string& path) override {
    if (mkdir(path.c_str(), 0750) != 0 && errno != EEXIST) fail("create", path);
  }

  void sync_folder(const std::string& path) override {
    // Some file systems cannot sync a folder, and say so with EINVAL.
    if (fsync(RealFile(path, O_RDONLY | O_DIRECTORY).descriptor()) != 0 && errno != EINVAL) fail("sync", path);
  }

  // A claim is a lock on one byte of the folder itself, so that no file is made or left behind. A folder takes only
  // shared locks, so each claimant takes one and then asks whether anyone else has one too.
  std::unique_ptr<File> claim(const std::string& folder, Bytes name) override {
    auto handle = std::make_unique<RealFile>(folder, O_RDONLY | O_DIRECTORY);
    struct flock lock = {
        .l_type = F_RDLCK, .l_start = static_cast<off_t>(rdb::extend_checksum(0, name) >> 2), .l_len = 1};
    if (fcntl(handle->descriptor(), F_OFD_SETLK, &lock) != 0) fail("lock", folder);
    lock.l_type = F_WRLCK;
    if (fcntl(handle->descriptor(), F_OFD_GETLK, &lock) != 0) fail("lock", folder);
    return lock.l_type == F_UNLCK ? std::move(handle) : nullptr;
  }
};

}  // namespace

FileSystem& real_file_system() {
  static RealFileSystem files;
  return files;
}

}  // namespace sardine
