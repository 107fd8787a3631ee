#pragma once

#include <string>

namespace sardine {

// Describes a client's connection, for CLIENT LIST.
struct LinkReport {
  std::string address;
  std::string local_address;
  int descriptor = -1;
  bool unix_socket = false;
  bool from_this_machine = false;
  size_t pending_input_bytes = 0;  // The input that has been received but not yet run.
  size_t unsent_bytes = 0;
  size_t memory_bytes = 0;
};

}  // namespace sardine
