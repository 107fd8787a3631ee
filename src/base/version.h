#pragma once

#include <string_view>

namespace sardine {

// Clients choose their features by this, so it names the Redis whose behaviour Sardine follows.
inline constexpr std::string_view kRedisVersion = "7.2.4";

std::string_view sardine_version();

}  // namespace sardine
