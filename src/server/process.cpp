#include "server/process.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <uv.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/log.h"

namespace sardine {
namespace {

// For listeners, the event loop and the log.
constexpr int64_t kReservedFiles = 32;

const char* supervisor_socket() { return std::getenv("NOTIFY_SOCKET"); }

}  // namespace

int64_t make_room_for_clients(int64_t wanted) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto needed = static_cast<rlim_t>(wanted + kReservedFiles);
  const rlimit raised = {std::min(needed, limit.rlim_max), limit.rlim_max};
  if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  return static_cast<int64_t>(std::min(needed, limit.rlim_cur)) - kReservedFiles;
}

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

size_t resident_bytes() {
  size_t mapped = 0;
  size_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * static_cast<size_t>(getpagesize());
}

int64_t default_maxmemory() {
  // The first is 0 or huge where no cgroup sets a limit.
  const uint64_t constrained = uv_get_constrained_memory();
  return static_cast<int64_t>(std::min(constrained == 0 ? UINT64_MAX : constrained, uv_get_total_memory()) / 4 * 3);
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
