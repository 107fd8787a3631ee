#pragma once

#include <fmt/core.h>

#include "base/bytes.h"

namespace sardine {

inline std::string hex(Bytes bytes) {
  std::string text;
  for (const char c : bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(c));
  return text;
}

}  // namespace sardine
