#include "server/cgroup.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace sardine {
namespace {

namespace fs = std::filesystem;

bool lists_memory(const std::string& commas) {
  const std::vector<std::string> names = absl::StrSplit(commas, ',');
  return std::ranges::count(names, "memory") > 0;
}

// Each line of /proc/self/cgroup is "id:controllers:path". Version 2 has one line, which names no controllers.
std::optional<fs::path> own_cgroup(const fs::path& root, bool is_version_2) {
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() == 3 && (is_version_2 ? fields[1].empty() : lists_memory(fields[1]))) return fields[2];
  }
  return std::nullopt;
}

fs::path unescaped(const std::string& field) {
  std::string text;
  return absl::CUnescape(field, &text) ? text : field;
}

// A file that says "max" has no number, and so sets no limit.
void lower_to_limits_in(const fs::path& folder, uint64_t& lowest) {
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

}  // namespace

// A line of mountinfo has the mounted cgroup as its fourth field and the mount point as its fifth. It ends with the
// file system's type, a source and the options, which in version 1 name the controllers.
std::optional<uint64_t> cgroup_memory_limit(const fs::path& root) {
  // Version 1 says "no limit" with a number just below 2^63.
  constexpr uint64_t kNoLimit = uint64_t{1} << 62;
  uint64_t lowest = kNoLimit;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    const bool is_version_2 = type == "cgroup2";
    if (!is_version_2 && (type != "cgroup" || !lists_memory(fields.back()))) continue;
    const auto own = own_cgroup(root, is_version_2);
    if (!own) continue;

    fs::path folder = root / unescaped(fields[4]).relative_path();
    lower_to_limits_in(folder, lowest);
    for (const fs::path& name : own->lexically_relative(unescaped(fields[3]))) {
      if (name == "..") break;
      folder /= name;
      lower_to_limits_in(folder, lowest);
    }
  }
  return lowest < kNoLimit ? std::optional(lowest) : std::nullopt;
}

}  // namespace sardine
