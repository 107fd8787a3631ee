#pragma once

#include <cstdint>

namespace sardine {

// Holds the configuration directives that the store obeys. Each member is named after its directive. They may change
// between any two commands.
struct PackingSettings {
  bool compression = true;
  int64_t hash_max_listpack_entries = 512;
  int64_t list_max_listpack_size = -2;
  int64_t set_max_intset_entries = 512;
  int64_t set_max_listpack_entries = 128;
  int64_t zset_max_listpack_entries = 128;
  int64_t stream_node_max_bytes = 4096;
  int64_t stream_node_max_entries = 100;
  int64_t stream_idmp_duration = 100;
  int64_t stream_idmp_maxsize = 100;
  int64_t hll_sparse_max_bytes = 3000;
};

inline constexpr PackingSettings kDefaultPacking;

}  // namespace sardine
