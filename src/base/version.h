#pragma once

#include <string_view>

namespace sardine {

// This is the version of Redis whose behaviour Sardine follows. Clients choose their features by it.
inline constexpr std::string_view kRedisVersion = "7.2.4";

// Returns Sardine's own version. The text is static.
std::string_view sardine_version();

}  // namespace sardine
