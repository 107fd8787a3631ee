#include "server/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <uv.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "base/log.h"
#include "server/cgroup.h"

namespace sardine {
namespace {

const char* supervisor_socket() { return std::getenv("NOTIFY_SOCKET"); }

}  // namespace

bool is_supervised(const Settings& settings) { return settings.supervised != "no" && supervisor_socket() != nullptr; }

void notify_supervisor(const Settings& settings, Bytes state) {
  if (!is_supervised(settings)) return;
  sockaddr_un address = {.sun_family = AF_UNIX};
  const size_t length = Bytes(supervisor_socket()).copy(address.sun_path, sizeof address.sun_path);
  if (address.sun_path[0] == '@') address.sun_path[0] = '\0';
  const int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length);
  if (sender < 0 || sendto(sender, state.data(), state.size(), 0, reinterpret_cast<sockaddr*>(&address), size) < 0) {
    log::warning("Cannot notify systemd: " + std::generic_category().message(errno));
  }
  if (sender >= 0) close(sender);
}

void set_process_title(Bytes program, const Settings& settings) {
  const bool tcp = settings.port != 0 && !settings.bind.empty();
  const std::string place = tcp ? fmt::format("{}:{}", settings.bind[0], settings.port) : settings.unixsocket;
  // libuv also renames the thread, which is the name that pgrep and service scripts look for.
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  uv_set_process_title(fmt::format("{} {}", program, place).c_str());
  prctl(PR_SET_NAME, name.data());
}

// The file stays open, so that the limit holds when descriptors have run out. After a fork it would tell of the parent.
size_t resident_bytes() {
  static int statm = -1;
  static pid_t owner = 0;
  if (owner != getpid()) {
    close(statm);
    statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    owner = getpid();
  }
  std::array<char, 128> text{};
  if (pread(statm, text.data(), text.size() - 1, 0) <= 0) return 0;
  // The second number counts the resident pages.
  return std::strtoull(std::strchr(text.data(), ' '), nullptr, 10) * static_cast<size_t>(getpagesize());
}

int64_t default_maxmemory() {
  return static_cast<int64_t>(std::min(cgroup_memory_limit().value_or(UINT64_MAX), uv_get_total_memory()) / 4 * 3);
}

// One core is left for background work and the kernel. Eight threads move more requests than the command thread can
// run.
int64_t default_io_threads() {
  constexpr uint64_t kMostUseful = 8;
  const uint64_t cores = std::min<uint64_t>(uv_available_parallelism(), cgroup_core_limit().value_or(UINT64_MAX));
  return static_cast<int64_t>(std::clamp<uint64_t>(cores, 2, kMostUseful + 1) - 1);
}

PidFile::PidFile(const std::string& path) {
  if (path.empty()) return;
  if (std::ofstream(path) << getpid() << '\n' << std::flush) {
    written_ = std::filesystem::absolute(path);
  } else {
    log::warning(fmt::format("Cannot write the pid file {}: {}", path, std::generic_category().message(errno)));
  }
}

PidFile::~PidFile() {
  if (!written_.empty()) unlink(written_.c_str());
}

}  // namespace sardine
