#pragma once

#include "persist/loader.h"
#include "persist/manifest.h"

namespace sardine {

// What a start found in the folder.
struct Start {
  // Of the newest snapshot that the data comes from. The history is empty if there was none.
  Origin origin;
  // Sardine's log, if it is the data's own: either it was loaded, or the dump that was loaded grew from it.
  std::optional<Manifest> log;
  // The dump, if it was loaded, or is known to hold an earlier state of the data that was.
  std::optional<DumpRecord> dump;
  // That log was loaded, is Sardine's, and ends with an increment.
  bool can_resume_log = false;
  // The file at the log's end, if it was cut short, and how much of it counts.
  std::optional<std::pair<std::string, uint64_t>> cut_tail;
};

// Loads the dump or the log, whichever is newer. Throws as Loader does, and also if there is no telling which that is.
Start load_newest(const Settings& settings, FileSystem& files, Loader& loader, LoadProgress& progress);

}  // namespace sardine
