#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine {

// Lists a log's files. In Redis's format, each has a line such as `file appendonly.aof.1.base.rdb seq 1 type b`.
struct Manifest {
  struct Part {
    std::string name;
    // This is the file's sequence number, which follows `seq` in its line.
    int64_t number = 0;
  };

  // Throws std::runtime_error if the text lists no files, or if a line is wrong. The message then names the line.
  static Manifest parse(Bytes text);
  // Returns the text of the manifest's file.
  std::string print() const;

  // Returns the name of the base, and then those of the increments.
  std::vector<std::string> names() const;

  std::optional<Part> base;
  std::vector<Part> increments;
};

}  // namespace sardine
