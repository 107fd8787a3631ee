#pragma once

#include <array>

#include "base/bytes.h"

namespace sardine::script {

// Holds a SHA-1 digest in lower-case hex, which serves as a script's name.
struct Sha1 {
  static constexpr size_t kSize = 40;

  static Sha1 of(Bytes text);

  Bytes view() const { return {hex.data(), hex.size()}; }
  bool operator==(const Sha1&) const = default;

  std::array<char, kSize> hex;
};

}  // namespace sardine::script
