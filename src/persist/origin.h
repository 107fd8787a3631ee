// A folder may hold both a dump and a log, and `appendonly` may have been on or off while they were written. So the
// server chooses which to load by what the files say of themselves, and not by the setting.
#pragma once

#include <map>

#include "config/settings.h"
#include "persist/dump_record.h"
#include "persist/file_system.h"
#include "rdb/reader.h"

namespace sardine {

// Says where a snapshot's data came from. Sardine stores it in auxiliary fields, which other servers ignore.
struct Origin {
  // Returns the origin that a file's auxiliary fields record. For another server's file, the origin is worked out from
  // the file's times and size.
  static Origin of(const rdb::Reader::AuxiliaryFields& notes, const FileStatus& file);
  void add_to(rdb::Reader::AuxiliaryFields& notes) const;
  // Adds only the time. A snapshot for a replica belongs to no history, but it may be kept as a backup, so it says when
  // it was taken.
  static void add_time_to(rdb::Reader::AuxiliaryFields& notes, int64_t taken_us);

  // This id names a line of snapshots of the same data. A server keeps the id of the data that it loads at startup, and
  // makes a new one if there is none. It is unrelated to replication's history id.
  std::string history;
  // This is when the snapshot was taken. Within a history, it rises even if the clock steps back.
  int64_t taken_us = 0;
  // This is true if the log held all of the snapshot's data when the snapshot was taken, so the log is no older.
  bool was_logged = false;
  // This is true if the file records its own history id, as Sardine's dumps and log bases do.
  bool is_sardines = false;
  // This is true if the file was last modified well after the snapshot was taken, as a copy would be. Its modification
  // time then does not tell how old the data is.
  bool was_copied = false;
  // This is the `dbfilename` of the Sardine server that took the snapshot.
  std::string dump_name;
  // If the snapshot is a dump and `was_logged` is set, these are the name and size that the log's last increment had
  // then.
  std::string log_end_name;
  uint64_t log_end_bytes = 0;
};

// Holds what newest_of() needs to know about a log on disk.
struct LogFacts {
  // Returns whether the log reached further when the dump was taken than it does now. If so, the dump has writes that
  // the log lacks.
  bool ends_before(const Origin& dump) const;

  // This is the origin of the log's first file.
  Origin base;
  // This is the latest time at which any of the log's files was modified.
  int64_t modified_us = 0;
  bool is_empty = false;
  // This identifies the dump that the server last wrote or loaded while it kept this log.
  std::optional<DumpRecord> last_dump;
  std::map<std::string, uint64_t> increment_bytes;  // Each increment's size, by its name.
};

enum class Newest : uint8_t { kDump, kLog, kUnknown };
// Decides whether the dump or the log should be loaded. Returns kUnknown if nothing shows which of them is wanted.
Newest newest_of(const Origin& dump, const FileStatus& dump_file, const LogFacts& log, const Settings& settings);

}  // namespace sardine
