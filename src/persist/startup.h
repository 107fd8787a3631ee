#pragma once

#include "persist/loader.h"
#include "persist/manifest.h"

namespace sardine {

// Describes what the server found in its folder at startup.
struct Start {
  // This is the origin of the newest snapshot that the data comes from. Its history id is empty if there was none.
  Origin origin;
  // This is the manifest of the append-only log. It is set only if Sardine wrote that log, and either the log was
  // loaded, or the loaded dump was saved later by the server that was writing the log.
  std::optional<Manifest> log;
  // This describes the dump file. It is set if the dump was loaded, or is known to hold an earlier state of the data.
  std::optional<DumpRecord> dump;
  // This is true if new writes can be appended to the loaded log: Sardine wrote it, and it has a file of commands after
  // its base snapshot.
  bool can_resume_log = false;
  // If the log's last file was cut short, this is its path and the number of bytes that were loaded from it.
  std::optional<std::pair<std::string, uint64_t>> cut_tail;
};

// Loads the dump or the log, whichever is newer. Throws what Loader throws, and also std::runtime_error if there is no
// telling which is newer.
Start load_newest(const Settings& settings, FileSystem& files, Loader& loader, LoadProgress& progress);

}  // namespace sardine
