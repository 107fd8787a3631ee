#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "persist/snapshot_file.h"
#include "persist/spool_file.h"
#include "persist/value_writer.h"
#include "rdb/reader.h"

namespace sardine {

// Writes the databases as they were when it was made, while commands go on.
//
// It freezes the arena, and housekeeping walks the frozen version a few kilobytes at a time. A write knows nothing of
// this: the arena copies each block to a spool on disk before its first change. So no write waits for a value to be
// saved, and what is deleted gives its memory back at once.
class Snapshot {
 public:
  struct Header {
    int version;
    rdb::Reader::Notes notes;
    std::vector<std::string> libraries;
  };

  // There can be one at a time. Throws std::system_error.
  Snapshot(Engine& engine, const Header& header, SnapshotFile& file, FileSystem& files, const std::string& spool_path);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  // Does a little, and returns whether there is more to do now.
  bool step();

 private:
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

  // A key that has been started, and whose value takes more than one step.
  struct Unfinished {
    ValueWriter value;
    // Until the value's notes are out, the key must wait.
    std::optional<std::string> waiting_key;
    Deadline deadline;
    uint8_t stamp = 0;
  };

  void write_some();
  void write_page(ByteBudget& budget);
  void begin_value(const Table::Item& item, ByteBudget& budget);
  void continue_value(ByteBudget& budget);
  void write_key(Bytes key, Deadline deadline, uint8_t stamp, rdb::ValueType type);
  void write_use(uint8_t stamp);
  void thaw();

  Engine& engine_;
  SnapshotFile& file_;
  int version_;
  Records out_;
  std::optional<SpoolFile> spool_;  // While the arena is frozen.

  std::deque<FrozenDatabase> databases_;  // Those that remain.
  size_t page_ = 0;
  size_t written_in_page_ = 0;
  std::optional<Unfinished> unfinished_;
};

}  // namespace sardine
