#pragma once

#include "base/random.h"
#include "pack/backend_limits.h"
#include "pack/tree/backend_watch.h"
#include "pack/tree/model_publisher.h"
#include "pack/tree/sweep_plan.h"
#include "pack/tree/tree_scan.h"
#include "pack/tree/tree_writer.h"

namespace sardine::pack {

// Implements the default layout, in which each hash tag has a tree of the backend's hashes. See tree.h for its keys,
// key_format.h for its fields and record_format.h for its values.
class TreeLayout final : public Layout {
 public:
  // Throws Error if the namespace's name is not valid, BackendWatch finds the backend unsafe, or the backend's listpack
  // limits are too low. With Use::kReadOnly it leaves the backend as it is, and may only be read and scanned.
  TreeLayout(client::Client& client, Bytes name_space, Use use = Use::kReadWrite);

  void read(Accesses accesses) override;
  void commit(Accesses accesses) override;
  std::string confirm() override;
  uint64_t scan(uint64_t cursor, size_t count, std::vector<std::string>& keys) override;
  bool is_sharded() const override { return client_.is_cluster(); }
  Slot slot_of(Bytes key) override;
  std::string lock(std::span<const Bytes> keys) override;
  void unlock() override { locks_.release(); }
  void read_large_rows(std::span<const RowRead> reads) override;
  int64_t maintain() override;
  int64_t now_ms() override { return watch_.now_ms(); }

 private:
  // Describes a key that a scan has found. The key may have expired.
  struct ScannedKey {
    std::string key;
    int64_t deadline;
    bool is_large_row;  // True for a row that is too large for a record, and so has a hash of its own.
  };

  // Returns whether the backend has become unsafe, and if so gives every access the error.
  bool refuses(Accesses accesses);
  // Sets `row_size` in the access of each of these large rows. A row that has no fields left is reported as absent.
  void drop_emptied_rows(std::span<const TreeReader::Search* const> large);
  // Encodes the access's item and queues it in the writer. `kind` is null if the item does not suit a model.
  void add_write(Access& access, ModelPublisher::Kind* kind);
  // Takes one step of a scan, appends the keys that it finds to `found`, and returns the position at which to go on.
  TreeScan::Position scan_step(TreeScan::Position from, size_t end_tag, size_t count,
                               client::Client::RetryPolicy retry_policy, std::vector<ScannedKey>& found);
  // Scans the next part of the tag in `sweeping_`, and erases its expired keys and emptied large rows. Returns whether
  // it erased any, and they were at least a tenth of the keys that it saw.
  bool sweep_some();

  client::Client& client_;
  Tree tree_;
  BackendWatch watch_;
  BackendLimits limits_;
  Random random_;
  TreeReader reader_;
  TreeLocks locks_;
  TreeWriter writer_;
  TreeScan scanner_;
  ModelStore models_;
  ModelPublisher publisher_;
  SweepPlan sweeps_;
  std::optional<TreeScan::Position> sweeping_;  // The position of the sweep in progress, if any.
  // These are the models that have been used by writes since the last confirm().
  std::set<const StoredModel*> used_models_;
  client::Batch batch_;
};

}  // namespace sardine::pack
