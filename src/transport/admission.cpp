#include "transport/admission.h"

#include <sys/resource.h>

#include <algorithm>

namespace sardine {
namespace {

// For listeners, the event loop, the log, snapshots and the files that buffers and the backlog spill to.
constexpr int64_t kReservedFiles = 32;

}  // namespace

int64_t make_room_for_clients(int64_t wanted) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto needed = static_cast<rlim_t>(wanted + kReservedFiles);
  const rlimit raised = {std::min(needed, limit.rlim_max), limit.rlim_max};
  if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  return static_cast<int64_t>(std::min(needed, limit.rlim_cur)) - kReservedFiles;
}

std::optional<Bytes> reason_to_refuse(const Settings& settings, bool is_open_to_all, size_t other_clients,
                                      bool from_this_machine, Bytes protected_mode_error) {
  if (other_clients >= static_cast<size_t>(settings.maxclients)) return "ERR max number of clients reached";
  if (settings.protected_mode && is_open_to_all && !from_this_machine) return protected_mode_error;
  return std::nullopt;
}

}  // namespace sardine
