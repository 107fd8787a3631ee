#include "server/cgroup.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine {
namespace {

namespace fs = std::filesystem;

bool lists(const std::string& commas, Bytes controller) {
  const std::vector<std::string> names = absl::StrSplit(commas, ',');
  return std::ranges::count(names, controller) > 0;
}

// Each line of /proc/self/cgroup is "id:controllers:path". Version 2 has one line, which names no controllers.
std::optional<fs::path> own_cgroup(const fs::path& root, bool is_version_2, Bytes controller) {
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() == 3 && (is_version_2 ? fields[1].empty() : lists(fields[1], controller))) return fields[2];
  }
  return std::nullopt;
}

fs::path unescaped(const std::string& field) {
  std::string text;
  return absl::CUnescape(field, &text) ? text : field;
}

// Returns the folders of this process's cgroup and those above it, wherever the controller may be mounted.
//
// A line of mountinfo has the mounted cgroup as its fourth field and the mount point as its fifth. It ends with the
// file system's type, a source and the options, which in version 1 name the controllers.
std::vector<fs::path> cgroup_folders(const fs::path& root, Bytes controller) {
  std::vector<fs::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    const bool is_version_2 = type == "cgroup2";
    if (!is_version_2 && (type != "cgroup" || !lists(fields.back(), controller))) continue;
    const auto own = own_cgroup(root, is_version_2, controller);
    if (!own) continue;

    folders.push_back(root / unescaped(fields[4]).relative_path());
    for (const fs::path& name : own->lexically_relative(unescaped(fields[3]))) {
      if (name == "..") break;
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

}  // namespace

std::optional<uint64_t> cgroup_memory_limit(const fs::path& root) {
  // Version 1 says "no limit" with a number just below 2^63.
  constexpr uint64_t kNoLimit = uint64_t{1} << 62;
  uint64_t lowest = kNoLimit;
  for (const fs::path& folder : cgroup_folders(root, "memory")) {
    // A file that says "max" has no number, and so sets no limit.
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      if (uint64_t bytes = 0; std::ifstream(folder / name) >> bytes) lowest = std::min(lowest, bytes);
    }
    // Version 1 also tells of the limits above what a container has mounted.
    std::ifstream statistics(folder / "memory.stat");
    std::string name;
    for (uint64_t bytes = 0; statistics >> name >> bytes;) {
      if (name == "hierarchical_memory_limit") lowest = std::min(lowest, bytes);
    }
  }
  return lowest < kNoLimit ? std::optional(lowest) : std::nullopt;
}

// Version 2 has the quota and its period in one file, and version 1 in two. No quota is "max" or -1.
std::optional<uint64_t> cgroup_core_limit(const fs::path& root) {
  std::optional<uint64_t> lowest;
  for (const fs::path& folder : cgroup_folders(root, "cpu")) {
    int64_t quota_us = 0;
    int64_t period_us = 0;
    std::ifstream(folder / "cpu.max") >> quota_us >> period_us;
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota_us;
    std::ifstream(folder / "cpu.cfs_period_us") >> period_us;
    if (quota_us <= 0 || period_us <= 0) continue;
    lowest = std::min(lowest.value_or(UINT64_MAX), static_cast<uint64_t>(quota_us / period_us));
  }
  return lowest;
}

}  // namespace sardine
