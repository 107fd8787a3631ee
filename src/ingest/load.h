#pragma once

#include "ingest/source.h"
#include "sardine/pack.h"

namespace sardine::ingest {

// Holds the options of `sardine load`. RowMapper describes `key`, `columns` and `maps`.
struct Options {
  SourceOptions source;
  pack::Options target;
  std::string key;
  std::vector<std::string> columns;
  std::vector<std::string> maps;
  int64_t ttl_seconds = 0;
  uint64_t expected_rows = 0;  // The layout crc32:N gets its number of buckets, N, from this.
  bool is_dry_run = false;
  bool prunes = false;
  bool is_forced = false;  // True if pruning may remove more than half of the keys.
};

// Copies a table to the target, replacing what its keys held, and reports on standard output. Throws
// std::runtime_error if the options are invalid, or if reading or writing fails. Earlier rows then stay loaded.
void run(Options options);

}  // namespace sardine::ingest
