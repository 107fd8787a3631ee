#pragma once

#include "ingest/load.h"
#include "pack/layout.h"

namespace sardine::ingest {

// Holds one batch of rows. Only the first `count` keys and accesses are in use.
struct Rows {
  std::vector<std::string> keys;
  std::vector<pack::Access> accesses;
  size_t count = 0;
  std::optional<double> progress;
};

// Writes batches to the server: packed through a layout, or as plain hashes to a sardine-server. Failures throw
// std::runtime_error.
class Target {
 public:
  // For a dry run, it writes nothing.
  explicit Target(Options& options);

  const std::string& description() const { return description_; }
  std::string advice() { return layout_ ? layout_->advice() : ""; }
  int64_t used_bytes();

  // Writes a batch. If several rows have the same key, the last is written.
  void write(Rows& rows);
  // Calls `visit` with each batch of those keys that hold rows and that `is_wanted` accepts.
  void scan_rows(FunctionRef<bool(Bytes key)> is_wanted, FunctionRef<void(std::vector<std::string>& keys)> visit);
  void erase(std::vector<std::string> keys);

 private:
  void open_layout(const Options& options);
  void write(pack::Accesses accesses);

  client::Client client_;
  int64_t ttl_ms_;
  bool is_plain_ = false;
  // It is null for plain hashes, and in a dry run for a namespace that does not exist yet.
  std::unique_ptr<pack::Layout> layout_;
  std::string description_;
};

}  // namespace sardine::ingest
