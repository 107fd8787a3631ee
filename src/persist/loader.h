#pragma once

#include "engine/engine.h"
#include "persist/file_system.h"
#include "persist/libraries.h"
#include "persist/origin.h"
#include "persist/stream_position.h"

namespace sardine {

inline constexpr const char* kTooLargeForReplica = "the primary's data does not fit in this replica's maxmemory";

// Describes a load that is running or has ended.
struct LoadProgress {
  int64_t started_ms = 0;
  uint64_t total_bytes = 0;
  uint64_t loaded_bytes = 0;
  uint64_t loaded_keys = 0;
  uint64_t expired_keys = 0;
  bool is_from_valkey = false;
  // This is where the loaded data stands in a primary's replication stream, if the files say.
  std::optional<StreamPosition> position;
  rdb::Reader::AuxiliaryFields notes;
};

// Fills the databases from files, which it never changes. While a Loader exists, clients get LOADING, housekeeping
// learns and recodes, and nothing expires or is evicted. Use it only where Engine::serve_others() may be called.
// The functions that read a file throw std::runtime_error with a message that names the file, the offset and the key.
class Loader {
 public:
  // This is thrown when a load is cut short because the server is stopping.
  struct Interrupted {};

  Loader(Engine& engine, Keyspace& keyspace, FileSystem& files, Libraries* libraries, LoadProgress& progress);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  // Says which of a dump's keys are left out: the expired ones, none, or all. Expired keys must be kept if commands are
  // to follow.
  enum class ExpiredKeys : uint8_t { kDrop, kKeep, kDropAllKeys };
  // Loads a dump, and returns its auxiliary fields.
  rdb::Reader::AuxiliaryFields load_dump(const std::string& path, ExpiredKeys expired_keys);
  // Reads a dump through to check it, and loads nothing.
  void check_dump(const std::string& path) { load_dump(path, ExpiredKeys::kDropAllKeys); }

  // Loads one file of a log, which holds a dump, commands, or a dump and then commands. Returns how many of the file's
  // bytes were loaded. If `may_be_cut` is set, an unfinished command or transaction at the end is left out. Otherwise
  // it is an error.
  uint64_t load_log_part(const std::string& path, bool may_be_cut);

  // Lets the other clients and housekeeping have a turn if one is due, and for as long as memory is being freed. Throws
  // Interrupted if the server is stopping, and std::runtime_error as stay_within_limit() describes.
  void pause();
  // While this is on, data that does not fit in maxmemory is an error. Otherwise the data is loaded whole, since the
  // file may be its only copy.
  void stay_within_limit(bool stays) { stays_within_limit_ = stays; }

  struct Preview {
    Origin origin;
    bool is_empty;
  };
  // Returns where a dump or a file of a log came from, and whether it is empty. Reads only the start of the file.
  static Preview preview(FileSystem& files, const std::string& path);

 private:
  // Loads the dump at the front of the input, and returns its auxiliary fields. `path` is for messages.
  rdb::Reader::AuxiliaryFields read_dump(rdb::Input& input, const std::string& path, ExpiredKeys expired_keys);
  void read_keys(rdb::Reader& reader, ExpiredKeys expired_keys);
  // Runs a slice of housekeeping and serves the other clients. Returns whether housekeeping has more to do now.
  bool take_turn();
  // Calls pause() in the middle of a large value. The part loaded so far is stored under its key meanwhile, so that
  // housekeeping can learn from it and recode it.
  void pause_within(const rdb::Reader::Key& key, Bytes partial_value);
  // Returns whether an EXEC is among the file's commands from this offset on.
  bool has_exec_after(const std::string& path, uint64_t offset);
  // Runs the rest of the input as commands. Returns the offset after the last whole command or transaction.
  uint64_t read_commands(rdb::Input& input, const std::string& path);

  Engine& engine_;
  Keyspace& keyspace_;
  FileSystem& files_;
  Libraries* libraries_;
  LoadProgress& progress_;
  bool stays_within_limit_ = false;
  int64_t next_pause_us_ = 0;
  int64_t first_turn_us_;  // No client is served before this time.
  // This is when the load's progress is next logged.
  int64_t next_report_us_;
};

}  // namespace sardine
