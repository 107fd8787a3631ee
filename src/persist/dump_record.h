#pragma once

#include <optional>

#include "persist/file_system.h"
#include "persist/paths.h"

namespace sardine {

// Which dump the server last wrote or loaded. A copy of this lies beside the log, so that a start can tell that dump
// from a backup that has been put in its place.
struct DumpRecord {
  // Returns nothing if there is no record, or a damaged one.
  static std::optional<DumpRecord> read(FileSystem& files, const Paths& paths);
  // A failure is only logged, since a start without the record errs on the safe side.
  void write(FileSystem& files, const Paths& paths) const;

  int64_t taken_us = 0;
  FileStatus file{};
};

// Call before a new dump takes the place of an old one. Unless the old one is the `known` file, whose data the server
// has had, it is given another name. Throws std::system_error.
void keep_unknown_dump(FileSystem& files, const std::string& path, const std::optional<FileStatus>& known);

}  // namespace sardine
