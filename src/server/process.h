// These functions deal with the server as a Linux process: its supervisor, its title, its memory and its pid file.
#pragma once

#include <filesystem>

#include "base/bytes.h"
#include "config/settings.h"

namespace sardine {

// Sends a state such as "READY=1" to systemd, if `supervised` says that it is listening.
void notify_supervisor(const Settings& settings, Bytes state);
// Returns whether systemd is listening for such states.
bool is_supervised(const Settings& settings);

// Replaces the command line that `ps` shows, which may hold a password.
void set_process_title(Bytes program, const Settings& settings);

// Returns the process's resident memory (RSS), or 0 if it cannot be read.
size_t resident_bytes();

// Returns three quarters of the memory of the cgroup or of the machine, whichever is less. The rest is left for the
// kernel's buffers and for other programs.
int64_t default_maxmemory();
// Returns the number of threads, with the command thread, that suits the cores that this process may use.
int64_t default_io_threads();

// Writes this process's id to a file, and removes the file when it is destroyed. An empty path writes nothing. As in
// Redis, a failure to write is only logged.
class PidFile {
 public:
  explicit PidFile(const std::string& path);
  PidFile(const PidFile&) = delete;
  PidFile& operator=(const PidFile&) = delete;
  ~PidFile();

 private:
  std::filesystem::path written_;  // This is the file to remove, if any.
};

}  // namespace sardine
