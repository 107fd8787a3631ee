#pragma once

#include "engine/engine.h"
#include "persist/file_system.h"
#include "persist/libraries.h"
#include "persist/origin.h"
#include "persist/stream_position.h"

namespace sardine {

inline constexpr const char* kTooLargeForReplica = "the primary's data does not fit in this replica's maxmemory";

struct LoadProgress {
  int64_t started_ms = 0;
  uint64_t total_bytes = 0;
  uint64_t loaded_bytes = 0;
  uint64_t loaded_keys = 0;
  uint64_t dead_keys = 0;
  bool is_from_valkey = false;
  // Where the data that has been loaded stands in a primary's stream, if the files say.
  std::optional<StreamPosition> position;
};

// Fills the databases from files, which it never changes. While it lives, clients get LOADING, housekeeping learns and
// recodes, and nothing expires or is evicted. Use it only where Engine::serve_others() may be called.
class Loader {
 public:
  // The server is stopping.
  struct Interrupted {};

  Loader(Engine& engine, FileSystem& files, Libraries* libraries, LoadProgress& progress);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  // The rest throw std::runtime_error, naming the file, the offset and the key.

  // Keys that are dead must be kept if commands are to follow.
  enum class DeadKeys : uint8_t { kDrop, kKeep, kDropAllKeys };
  rdb::Reader::Notes load_dump(const std::string& path, DeadKeys dead_keys);
  // Reads it through, and loads nothing.
  void check_dump(const std::string& path) { load_dump(path, DeadKeys::kDropAllKeys); }

  // A part of a log: a dump, commands, or the one and then the other. Returns how many of its bytes count, which is
  // fewer than all only if it `may_be_cut`.
  uint64_t load_log_part(const std::string& path, bool may_be_cut);

  // Lets the other clients and housekeeping have a turn, if one is due, and for as long as memory is being freed.
  void pause();
  // While this is on, data that does not fit in maxmemory is an error. Otherwise it is loaded whole, as the only copy
  // may be.
  void stay_within_limit(bool stays) { stays_within_limit_ = stays; }

  struct Preview {
    Origin origin;
    bool is_empty;
  };
  static Preview preview(FileSystem& files, const std::string& path);

 private:
  rdb::Reader::Notes read_dump(rdb::Input& input, const std::string& path, DeadKeys dead_keys);
  void read_keys(rdb::Reader& reader, DeadKeys dead_keys);
  bool take_turn();
  void pause_within(const rdb::Reader::Key& key, Bytes partial_value);
  bool has_exec_after(const std::string& path, uint64_t offset);
  uint64_t read_commands(rdb::Input& input, const std::string& path);

  Engine& engine_;
  FileSystem& files_;
  Libraries* libraries_;
  LoadProgress& progress_;
  bool stays_within_limit_ = false;
  int64_t next_pause_us_ = 0;
  int64_t next_report_us_;
};

}  // namespace sardine
