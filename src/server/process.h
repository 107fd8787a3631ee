// What the server does as a Linux process, apart from serving.
#pragma once

#include <filesystem>

#include "base/bytes.h"
#include "config/settings.h"

namespace sardine {

// Raises the limit on open files to suit `wanted` clients as far as it can, and returns how many of them fit.
int64_t make_room_for_clients(int64_t wanted);

// Sends a state such as "READY=1" to systemd, if `supervised` says that it is listening.
void notify_supervisor(const Settings& settings, Bytes state);
bool is_supervised(const Settings& settings);

// Replaces the command line that `ps` shows, which may hold a password.
void set_process_title(Bytes program, const Settings& settings);

size_t resident_bytes();

// Three quarters of the cgroup's or the machine's memory. The rest is for the kernel's buffers and for other programs.
int64_t default_maxmemory();

// Holds this process's id for as long as it lives. As in Redis, failing to write it is only a warning.
class PidFile {
 public:
  explicit PidFile(const std::string& path);
  PidFile(const PidFile&) = delete;
  PidFile& operator=(const PidFile&) = delete;
  ~PidFile();

 private:
  std::filesystem::path written_;
};

}  // namespace sardine
