#pragma once

#include <cstdint>

namespace sardine {

// The directives that the store obeys, under their names. They may change between any two commands.
struct PackingSettings {
  bool compression = true;
  int64_t hash_max_listpack_entries = 512;
  int64_t list_max_listpack_size = -2;
};

inline constexpr PackingSettings kDefaultPacking;

}  // namespace sardine
