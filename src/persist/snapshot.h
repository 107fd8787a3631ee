#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "keyspace/keyspace.h"
#include "persist/snapshot_file.h"
#include "persist/spool_file.h"
#include "persist/value_writer.h"
#include "rdb/reader.h"

namespace sardine {

// Writes the databases as they were when the Snapshot was constructed, while commands go on.
//
// It freezes the arena, and a housekeeping task traverses the frozen version a few kilobytes at a time. A write knows
// nothing of this: the arena copies each block to a spool on disk before its first change. So no write waits for a
// value to be saved, and what is deleted gives its memory back at once.
class Snapshot {
 public:
  // Holds what a dump has before its keys: the format's version, the auxiliary fields and the libraries' sources.
  struct Header {
    int version;
    rdb::Reader::AuxiliaryFields notes;
    std::vector<std::string> libraries;
  };

  // Starts the snapshot. Only one may exist at a time, and `file` must outlive it. Throws std::system_error.
  Snapshot(Keyspace& keyspace, const Header& header, SnapshotFile& file, FileSystem& files,
           const std::string& spool_path);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  // Writes a few kilobytes, and returns whether there is more to do now. A failure is passed to the SnapshotFile.
  bool step();

 private:
  // Passes the encoded records on to the file.
  class Records final : public rdb::Output {
   public:
    Records(SnapshotFile& file, bool compresses) : Output(compresses), file_(file) {}
    void drain() override;

   private:
    SnapshotFile& file_;
  };

  struct FrozenDatabase {
    size_t index;
    Table table;
  };

  // Holds a key that has been started, and whose value takes more than one step.
  struct Unfinished {
    ValueWriter value;
    // The key waits here until the auxiliary fields that must precede it have been written.
    std::optional<std::string> waiting_key;
    Deadline deadline;
    uint8_t stamp = 0;
  };

  // Writes one step's worth of keys and values from the frozen arena.
  void write_some();
  // Writes keys of the current page until the budget is spent, and moves to the next page once all are begun.
  void write_page(ByteBudget& budget);
  // Starts to write a key and its value. What does not fit in the budget is left in `unfinished_`.
  void begin_value(const Table::Item& item, ByteBudget& budget);
  void continue_value(ByteBudget& budget);
  void write_key(Bytes key, Deadline deadline, uint8_t stamp, rdb::ValueType type);
  // Writes the idle time or the frequency that a key's stamp stands for, if the eviction policy tracks one.
  void write_use(uint8_t stamp);
  // Ends the arena's freeze, if it is still frozen, and gives up the spool.
  void thaw();

  Keyspace& keyspace_;
  SnapshotFile& file_;
  int version_;
  Records out_;
  std::optional<SpoolFile> spool_;  // Present while the arena is frozen.

  std::deque<FrozenDatabase> databases_;  // The databases that remain to be written.
  // These are the page that is being written in the first of `databases_`, and how many of its keys have been begun.
  size_t page_ = 0;
  size_t written_in_page_ = 0;
  std::optional<Unfinished> unfinished_;
};

}  // namespace sardine
