#pragma once

#include <vector>

#include "sardine/pack.h"

namespace sardine::analyze {

// Holds the options of `sardine analyze`.
struct Options {
  // Each is a dump's path, "-" for standard input, or a server's address. They are analysed as one.
  std::vector<std::string> sources;
  pack::Options login;  // The password and the TLS files for the servers.
  // The user means to leave the keys of these foreign types behind, so they do not count against the switch.
  std::vector<std::string> skipped_types;
  // This limits the size of all the samples together.
  size_t sample_mb = 32;
  // This is the most lines of key patterns that the report has.
  size_t pattern_count = 25;
  // This limits the load on a server. Requests, key names and elements all count towards it.
  size_t most_per_second = 250'000;
  bool as_json = false;
  bool shows_keys = false;
  std::string html_path;
  std::string config_path;
};

// Prints how much memory the data takes today and would take packed, with a verdict on the switch. It writes the HTML
// page and the config file if they are asked for. Throws std::runtime_error if a source cannot be read or a file cannot
// be written.
void run(const Options& options);

}  // namespace sardine::analyze
