#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace sardine {

// Returns the lowest memory limit on this process's cgroup and those above it, in version 1 or 2, if there is one.
// Tests give another folder in place of the root of the file system.
std::optional<uint64_t> cgroup_memory_limit(const std::filesystem::path& root = "/");

}  // namespace sardine
