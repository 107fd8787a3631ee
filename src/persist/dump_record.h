#pragma once

#include <optional>

#include "persist/file_system.h"
#include "persist/paths.h"

namespace sardine {

// Identifies the dump that the server last wrote or loaded. The record is stored beside the log, so that the server,
// when it next starts, can tell that dump from a backup that has been put in its place.
struct DumpRecord {
  // Reads the stored record. Returns nothing if it is missing or damaged. Throws std::system_error.
  static std::optional<DumpRecord> read(FileSystem& files, const Paths& paths);
  // Stores the record. A failure is only logged, since a server that starts without the record errs on the safe side.
  void write(FileSystem& files, const Paths& paths) const;

  // This is the dump's Origin::taken_us.
  int64_t taken_us = 0;
  FileStatus file{};
};

// Moves the dump at `path` aside, to a name that ends in ".not-loaded-N". If it is the `known` file, whose data the
// server has had, it is left in place to be replaced. Call this before a new dump takes the place of an old one. Throws
// std::system_error.
void keep_unknown_dump(FileSystem& files, const std::string& path, const std::optional<FileStatus>& known);

}  // namespace sardine
