// A folder may hold both a dump and a log, and `appendonly` may have been anything while they were written. So the
// start goes by what the files say of themselves, and not by the setting.
#pragma once

#include <map>

#include "config/settings.h"
#include "persist/dump_record.h"
#include "persist/file_system.h"
#include "rdb/reader.h"

namespace sardine {

// Where a snapshot's data came from. Sardine puts it among the auxiliary fields, which other servers ignore.
struct Origin {
  // For another server's file, it is worked out from the file's times and size.
  static Origin of(const rdb::Reader::Notes& notes, const FileStatus& file);
  void add_to(rdb::Reader::Notes& notes) const;
  // A snapshot for a replica belongs to no history, but it may be kept as a backup, so it says when it was taken.
  static void add_time_to(rdb::Reader::Notes& notes, int64_t taken_us);

  // Shared by all the snapshots that descend from one start.
  std::string history;
  // Within a history it rises, even if the clock steps back.
  int64_t taken_us = 0;
  // The log held all this when it was taken, so the log is no older.
  bool was_logged = false;
  bool is_sardines = false;
  // The file is much younger than its contents, so its time says nothing about them.
  bool was_copied = false;
  // The dbfilename of the Sardine that took it.
  std::string dump_name;
  // For a dump that was logged: the increment that the log ended with at the time, and its size.
  std::string log_end_name;
  uint64_t log_end_bytes = 0;
};

struct LogFacts {
  // Returns whether the dump was taken beside a later state of this log, and so has writes that are missing here.
  bool ends_before(const Origin& dump) const;

  Origin base;
  int64_t modified_us = 0;
  bool is_empty = false;
  std::optional<DumpRecord> last_dump;
  std::map<std::string, uint64_t> increment_bytes;  // By name.
};

enum class Newest : uint8_t { kDump, kLog, kUnknown };
Newest newest_of(const Origin& dump, const FileStatus& dump_file, const LogFacts& log, const Settings& settings);

}  // namespace sardine
