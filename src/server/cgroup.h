#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace sardine {

// Returns the lowest memory limit on this process's cgroup and those above it, in version 1 or 2, if there is one.
// Tests give another folder in place of the root of the file system.
std::optional<uint64_t> cgroup_memory_limit(const std::filesystem::path& root = "/");
// Returns how many whole cores the lowest CPU quota on those cgroups allows, if there is one.
std::optional<uint64_t> cgroup_core_limit(const std::filesystem::path& root = "/");

}  // namespace sardine
