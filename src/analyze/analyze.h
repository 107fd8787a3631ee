#pragma once

#include <vector>

#include "sardine/pack.h"

namespace sardine::analyze {

// Holds the options of `sardine analyze`.
struct Options {
  // `url` is a dump's path, "-" for standard input, or a server's address.
  pack::Options source;
  // Keys of these module types are skipped in a dump.
  std::vector<std::string> skipped_types;
  // This limits the size of all the samples together.
  size_t sample_mb = 32;
  // This is the most lines of key patterns that the report has.
  size_t pattern_count = 25;
  // This limits the load on a server. Requests, key names and elements all count towards it.
  size_t most_per_second = 250'000;
  bool as_json = false;
  std::string html_path;
};

// Prints how much memory the data takes today and would take packed, and writes the HTML page if one is asked for.
// Throws std::runtime_error if the source cannot be read or the page cannot be written.
void run(const Options& options);

}  // namespace sardine::analyze
