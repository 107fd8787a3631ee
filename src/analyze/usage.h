#pragma once

#include <map>
#include <string>

#include "base/bytes.h"

namespace sardine::analyze {

// Holds what the sources are used for, as far as it bears on the switch.
struct Usage {
  // Adds what one server's INFO says, with its section "commandstats".
  void add_info(Bytes info);

  // These are the calls of each command since the servers started, by names such as "get" and "client|id". A dump
  // tells none.
  std::map<std::string, uint64_t> calls;
  // These are the keys of each type that Sardine lacks.
  std::map<std::string, uint64_t> foreign_keys;
  // This is the CPU time that the servers have taken in each second of their lives, together.
  double busy_cores = 0;
  bool has_other_databases = false;
  bool has_field_deadlines = false;
  bool has_functions = false;
  bool evicts_any_key = false;
};

}  // namespace sardine::analyze
